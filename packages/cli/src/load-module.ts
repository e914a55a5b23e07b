import { join } from "node:path";
import { ConfigError, describeError, markUserCode } from "connector/contracts";

/** Imports a user's file, TypeScript included, or an installed package. Undefined if there is no such thing. */
export async function loadModule(specifier: string, directory: string): Promise<{ default?: unknown } | undefined> {
  const { createJiti } = await import("jiti");
  // A user's file gets the running copies of these packages, so it needs nothing installed.
  const virtualModules = {
    "connector/sdk": await import("connector/sdk"),
    "connector/contracts": await import("connector/contracts"),
    "connector/warehouse": await import("connector/warehouse"),
    zod: await import("zod"),
    luxon: await import("luxon"),
  };
  const jiti = createJiti(join(directory, "connector.yaml"), { virtualModules, moduleCache: false });
  const file = jiti.esmResolve(specifier, { try: true });
  if (!file) return undefined;
  markUserCode(file);
  try {
    return await jiti.import(specifier);
  } catch (error) {
    throw new ConfigError(`${specifier} cannot be loaded: ${describeError(error, true)}`, { cause: error });
  }
}
