import { z } from "zod";

type Schema = z.core.JSONSchema.JSONSchema;

const VARIABLE = String.raw`\$\{\w+\}`;
const anyCase = (word: string): string => word.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
/** The text that the loader reads as another type. JSON Schema has no flag for ignoring case. */
const SPELT_AS_TEXT: Record<string, string> = {
  number: String.raw`^\s*-?\d+(\.\d+)?\s*$`,
  integer: String.raw`^\s*-?\d+(\.0+)?\s*$`,
  boolean: `^(${anyCase("true|yes|on|false|no|off")})$`,
};

/** A JSON Schema that accepts what `ConfigFile` accepts for this definition. */
export function editorSchema(definition: z.ZodType): Schema {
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
  // Both are dropped: a pattern loses its flags in JSON Schema, and either would refuse a variable.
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

/** Also accepts a key with no value. */
export function orEmpty(schema: Schema): Schema {
  if (schema.anyOf) return { ...schema, anyOf: [...schema.anyOf, { type: "null" }] };
  return schema.type ? withTypes(schema, "null") : schema;
}

function withTypes(schema: Schema, ...types: string[]): Schema {
  return { ...schema, type: [schema.type, types].flat() } as Schema;
}
