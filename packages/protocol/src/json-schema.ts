import type { ColumnType, Field } from "connector/contracts";

export interface JsonSchema {
  type?: string | string[];
  format?: string;
  airbyte_type?: string;
  airbyte_secret?: boolean;
  properties?: Record<string, JsonSchema>;
  oneOf?: JsonSchema[];
  anyOf?: JsonSchema[];
}

export function fieldsOfSchema(schema: JsonSchema | undefined): Field[] {
  return Object.entries(schema?.properties ?? {}).map(([name, property]) => ({ name, type: columnTypeOf(property) }));
}

export function columnTypeOf(schema: JsonSchema | undefined): ColumnType {
  const types = new Set(alternatives(schema ?? {}));
  // Every number of one kind fits the other, and text holds any scalar.
  if (types.has("number") || types.has("decimal")) types.delete("big_integer");
  if (types.has("timestamp") || types.has("decimal")) types.delete(types.has("decimal") ? "number" : "date");
  if (types.size > 1) return types.has("json") ? "json" : "string";
  return [...types][0] ?? "json";
}

function alternatives(schema: JsonSchema): ColumnType[] {
  const options = schema.oneOf ?? schema.anyOf;
  if (options && !schema.type) return options.flatMap(alternatives);
  return [schema.type ?? "object"].flat().flatMap((type) => (type === "null" ? [] : scalarType(type, schema)));
}

function scalarType(type: string, { format, airbyte_type }: JsonSchema): ColumnType {
  // JSON Schema's integers have no limit.
  if (type === "integer" || (type === "number" && airbyte_type === "integer") || airbyte_type === "big_integer")
    return "big_integer";
  if (format === "singer.decimal" || airbyte_type === "big_number") return "decimal";
  if (type === "number" || type === "boolean") return type;
  if (type !== "string") return "json";
  if (format === "date-time") return airbyte_type === "timestamp_without_timezone" ? "local_timestamp" : "timestamp";
  return format === "date" ? "date" : "string";
}

const SCHEMAS: Record<ColumnType, JsonSchema> = {
  string: { type: "string" },
  integer: { type: "integer" },
  big_integer: { type: "integer" },
  number: { type: "number" },
  decimal: { type: "number" },
  boolean: { type: "boolean" },
  date: { type: "string", format: "date" },
  timestamp: { type: "string", format: "date-time", airbyte_type: "timestamp_with_timezone" },
  local_timestamp: { type: "string", format: "date-time", airbyte_type: "timestamp_without_timezone" },
  json: { type: ["object", "array"] },
};

export function schemaOfFields(fields: Field[]): JsonSchema {
  const nullable = (schema: JsonSchema): JsonSchema => ({ ...schema, type: ["null", ...[schema.type ?? []].flat()] });
  return {
    type: "object",
    properties: Object.fromEntries(fields.map(({ name, type }) => [name, nullable(SCHEMAS[type])])),
  };
}
