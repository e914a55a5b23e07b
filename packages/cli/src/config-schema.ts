import { connectionSchema, projectSchema } from "connector/project";
import { alertSchema, commandSchema, scheduleSchema, transformationSchema } from "connector/scheduler";
import { z } from "zod";
import { builtInDestinations } from "./built-in-destinations.js";
import { builtInSources } from "./built-in-sources.js";

type Schema = z.core.JSONSchema.JSONSchema;
type Registry = Record<string, () => Promise<{ default: { config: z.ZodType } }>>;

const VARIABLE = String.raw`\$\{\w+\}`;
const anyCase = (word: string): string => word.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
/** The text that the loader reads as another type. JSON Schema has no flag for ignoring case. */
const SPELT_AS_TEXT: Record<string, string> = {
  number: String.raw`^\s*-?\d+(\.\d+)?\s*$`,
  integer: String.raw`^\s*-?\d+(\.0+)?\s*$`,
  boolean: `^(${anyCase("true|yes|on|false|no|off")})$`,
};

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
  return { $schema: "http://json-schema.org/draft-07/schema#", ...convert(project) };
}

/** Offers the built-in types without forbidding others, and gives each its own `config`. */
async function builtInRules(registry: Registry): Promise<{ allOf: Schema[] }> {
  const rules = Object.entries(registry).map(async ([type, load]) => ({
    if: { properties: { type: { const: type } }, required: ["type"] },
    // biome-ignore lint/suspicious/noThenProperty: JSON Schema's keyword
    then: { properties: { config: orEmpty(convert((await load()).default.config)) } },
  }));
  const offered = { properties: { type: { anyOf: [{ enum: Object.keys(registry) }, { type: "string" as const }] } } };
  return { allOf: [offered, ...(await Promise.all(rules))] };
}

function convert(definition: z.ZodType): Schema {
  const { $schema: _, ...schema } = z.toJSONSchema(definition, {
    io: "input",
    target: "draft-7",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      const { def } = zodSchema._zod;
      // Every `preprocess` reads a shorthand: one name for a list, or a command or URL for a mapping.
      if (def.type === "pipe" && def.in._zod.def.type === "transform")
        Object.assign(jsonSchema, { type: [...new Set([jsonSchema.type ?? "object", "array", "string"].flat())] });
    },
  });
  return loosen(schema);
}

/** Admits what the loader does before zod sees a value: it fills in variables, retypes scalars and drops empty keys. */
function loosen(strict: Schema, isInUnion = false): Schema {
  // A pattern has lost its flags, and neither it nor a format knows of variables.
  const { pattern: _, format: __, ...schema } = strict;
  const { type, enum: choices, anyOf, properties, required, items, additionalProperties } = schema;
  const variable: Schema = { type: "string", pattern: VARIABLE };
  if (choices) return { ...schema, type: undefined, enum: undefined, anyOf: [{ enum: choices }, variable] };
  if (anyOf) return { ...schema, anyOf: [...anyOf.map((option) => loosen(option, true)), variable] };
  if (isInUnion && !properties) return schema;
  if (type === "string") return withTypes(schema, "number", "boolean");
  const asText = SPELT_AS_TEXT[String(type)];
  if (asText) return { ...withTypes(schema, "string"), pattern: `${VARIABLE}|${asText}` };

  if (typeof items === "object") schema.items = loosen(items as Schema);
  if (typeof additionalProperties === "object") schema.additionalProperties = orEmpty(loosen(additionalProperties));
  if (properties) {
    const entries = Object.entries(properties as Record<string, Schema>);
    schema.properties = Object.fromEntries(
      entries.map(([key, value]) => [key, required?.includes(key) ? loosen(value) : orEmpty(loosen(value))]),
    );
  }
  return schema;
}

function orEmpty(schema: Schema): Schema {
  if (schema.anyOf) return { ...schema, anyOf: [...schema.anyOf, { type: "null" }] };
  return schema.type ? withTypes(schema, "null") : schema;
}

function withTypes(schema: Schema, ...types: string[]): Schema {
  return { ...schema, type: [schema.type, types].flat() } as Schema;
}
