import { ConfigError } from "connector/contracts";
import { suggest } from "connector/project";
import type { Connectors } from "connector/runner";
import { builtInDestinations } from "./built-in-destinations.js";
import { builtInSources } from "./built-in-sources.js";
import { loadModule } from "./load-module.js";

/** Each is imported only when a configuration names it, since drivers are slow to load. */
type Registry<Definition> = Record<string, () => Promise<{ default: Definition }>>;

async function find<Definition>(
  kind: string,
  builtIn: Registry<Definition>,
  type: string,
  directory: string,
): Promise<Definition> {
  const module = Object.hasOwn(builtIn, type) ? await builtIn[type]?.() : await loadModule(type, directory);
  if (!module) {
    throw new ConfigError(
      `the ${kind} "${type}" is not built in, not a file and not an installed package. ${suggest(type, Object.keys(builtIn))}`,
    );
  }
  const definition = module.default as { open?: unknown } | undefined;
  if (typeof definition?.open !== "function") throw new ConfigError(`${type} has no ${kind} as its default export`);
  return definition as Definition;
}

export const connectors: Connectors = {
  source: (type, directory) => find("source", builtInSources, type, directory),
  destination: (type, directory) => find("destination", builtInDestinations, type, directory),
};
