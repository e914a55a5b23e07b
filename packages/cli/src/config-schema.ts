import { connectionSchema, editorSchema, orEmpty, projectSchema } from "connector/project";
import { alertSchema, commandSchema, scheduleSchema, transformationSchema } from "connector/scheduler";
import { z } from "zod";
import { builtInDestinations } from "./built-in-destinations.js";
import { builtInSources } from "./built-in-sources.js";

type Schema = z.core.JSONSchema.JSONSchema;
type Registry = Record<string, () => Promise<{ default: { config: z.ZodType } }>>;

/** The JSON Schema of `connector.yaml`. It leaves rules that span keys to `connector check`. */
export async function configSchema(): Promise<Schema> {
  const on_failure = alertSchema.optional().describe("A command, as a list, or a webhook's URL. It is given JSON");
  const named = (key: "connections" | "schedules" | "transformations", entry: z.ZodType): z.ZodType =>
    z.record(z.string(), entry).describe(projectSchema.shape[key].description ?? "");
  const { source, destination } = connectionSchema.shape;
  const connection = connectionSchema.extend({
    source: source.meta({ ...source.meta(), ...(await builtInRules(builtInSources)) }),
    destination: destination.meta({ ...destination.meta(), ...(await builtInRules(builtInDestinations)) }),
  });
  const project = projectSchema.extend({
    connections: named("connections", connection),
    schedules: named("schedules", scheduleSchema.extend({ on_failure })).optional(),
    transformations: named(
      "transformations",
      transformationSchema.extend({ command: commandSchema, on_failure }),
    ).optional(),
  });
  return { $schema: "http://json-schema.org/draft-07/schema#", ...editorSchema(project) };
}

/** Offers the built-in types without forbidding others, and gives each its own `config`. */
async function builtInRules(registry: Registry): Promise<{ allOf: Schema[] }> {
  const rules = Object.entries(registry).map(async ([type, load]) => ({
    if: { properties: { type: { const: type } }, required: ["type"] },
    // biome-ignore lint/suspicious/noThenProperty: JSON Schema's keyword
    then: { properties: { config: orEmpty(editorSchema((await load()).default.config)) } },
  }));
  const offered = { properties: { type: { anyOf: [{ enum: Object.keys(registry) }, { type: "string" as const }] } } };
  return { allOf: [offered, ...(await Promise.all(rules))] };
}
