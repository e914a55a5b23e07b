import { z } from "zod";

export const columnTypes = [
  "string",
  "integer",
  "big_integer",
  "number",
  "decimal",
  "boolean",
  "date",
  "timestamp",
  "local_timestamp",
  "json",
] as const;

/** `integer` has 64 bits and `big_integer` 38 digits; `number` is a double; `decimal` has 29 + 9 digits. */
export type ColumnType = (typeof columnTypes)[number];

/** A top-level field of a stream's records. */
export interface Field {
  name: string;
  type: ColumnType;
}

/** The part of JSON Schema that says which keys a value can hold. */
export interface ValueSchema {
  type?: string | string[];
  format?: string;
  enum?: unknown[];
  properties?: Record<string, ValueSchema | boolean>;
  additionalProperties?: ValueSchema | boolean;
  patternProperties?: object;
  items?: ValueSchema | ValueSchema[] | boolean;
  prefixItems?: ValueSchema[];
  anyOf?: ValueSchema[];
  oneOf?: ValueSchema[];
  allOf?: ValueSchema[];
}

/** A nested `z.object` counts as listing all its keys. A record does not, since `_extra` takes what is undeclared. */
export function jsonSchemaOf(schema: z.ZodObject): ValueSchema {
  return z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      if (zodSchema._zod.def.type === "object" && zodSchema._zod.def !== schema._zod.def)
        jsonSchema.additionalProperties ??= false;
    },
  }) as ValueSchema;
}

/** A number that is stored exactly, such as money. `z.number()` is stored as a double. */
export function decimal(): z.ZodNumber {
  return z.number().meta({ column: "decimal" });
}

export function fieldsOf(schema: z.ZodObject): Field[] {
  return Object.entries(schema.shape).map(([name, field]) => ({ name, type: columnTypeOf(field) }));
}

function columnTypeOf(schema: z.core.$ZodType): ColumnType {
  const declared = z.globalRegistry.get(schema)?.column as ColumnType | undefined;
  if (declared) return declared;
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if ("innerType" in def) return columnTypeOf(def.innerType);
  switch (def.type) {
    case "string": {
      const { format, local } = def as { format?: string; local?: boolean };
      if (format === "datetime") return local ? "local_timestamp" : "timestamp";
      return format === "date" ? "date" : "string";
    }
    case "number":
      return (schema as z.ZodNumber).format?.includes("int") ? "integer" : "number";
    case "bigint":
      return "big_integer";
    case "boolean":
      return "boolean";
    case "date":
      return "timestamp";
    case "enum":
    case "literal":
    case "template_literal":
      return "string";
    case "pipe":
      return columnTypeOf(def.in._zod.def.type === "transform" ? def.out : def.in);
    case "union": {
      const types = new Set(def.options.filter((option) => option._zod.def.type !== "null").map(columnTypeOf));
      if (types.size > 1) return types.has("json") ? "json" : "string";
      return [...types][0] ?? "json";
    }
    default:
      return "json";
  }
}
