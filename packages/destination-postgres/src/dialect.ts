import { hash } from "node:crypto";
import { type ColumnType, workPrefix } from "connector/contracts";
import { type Dialect, instantAsText, quoteIdentifier } from "connector/warehouse";
import type { ServerEncoding } from "./encoding.js";
import { storesJsonNumber } from "./json-numbers.js";
import { literal } from "./literal.js";
import { refuseCascade } from "./refuse-cascade.js";
import { reusedTables } from "./reused-tables.js";
import { valuesThatFit } from "./row-size.js";

export const LONGEST_NAME = 63;

// As `format_type` spells them.
const types: Record<ColumnType, string> = {
  string: "text",
  integer: "bigint",
  big_integer: "numeric(38,0)",
  number: "double precision",
  decimal: "numeric(38,9)",
  boolean: "boolean",
  date: "date",
  timestamp: "timestamp with time zone",
  local_timestamp: "timestamp without time zone",
  json: "jsonb",
};

// A narrower integer column refuses a value that it cannot hold. varchar(n) is missing here, because it silently cuts
// off the trailing spaces that do not fit.
const typesByName = new Map<string, ColumnType>([
  ...Object.entries(types).map(([type, name]): [string, ColumnType] => [name, type as ColumnType]),
  ["integer", "integer"],
  ["smallint", "integer"],
  ["numeric", "decimal"],
  ["character varying", "string"],
]);

const BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED";

/** A whole key in 64 bits, nulls included. An index on the columns themselves would refuse a key over 2.7 kB. */
function digest(key: string[]): string {
  return `(${key.map((column, seed) => `hash_array_extended(ARRAY[${column}], ${seed})`).join(" # ")})`;
}

export function postgresDialect(schema: string, encoding: ServerEncoding): Dialect {
  const table = (name: string): string => `${quoteIdentifier(schema)}.${quoteIdentifier(name)}`;
  return {
    traits: {
      // JSON is full of double quotes, and each would need escaping.
      quote: "'",
      missingCharacters: () => encoding.missingCharacters,
      storesJsonNumber,
      valuesThatFit,
      longestName: LONGEST_NAME,
      reservedNames: ["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"],
    },
    types,
    typeOf: (dataType) => typesByName.get(dataType.replace("timestamp(6)", "timestamp")),
    table,
    placeholder: (position) => `$${position}`,
    // Unlike information_schema, this also shows tables that the role may not touch.
    catalog:
      "SELECT relname AS table_name, attname AS column_name, format_type(atttypid, atttypmod) AS data_type, " +
      "NULL AS numeric_precision, NULL AS numeric_scale, attnotnull AND NOT atthasdef AND attidentity = '' AS is_required, " +
      "(attrelid, attnum) IN (SELECT confrelid, unnest(confkey) FROM pg_constraint WHERE contype = 'f') AS is_referenced " +
      "FROM pg_attribute JOIN pg_class r ON r.oid = attrelid " +
      `JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = ${literal(schema)} ` +
      "AND relkind IN ('r', 'p', 'v', 'm', 'f') AND attnum > 0 AND NOT attisdropped AND attgenerated = ''",
    clock: "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS bigint)",
    matches: (text, pattern) => `${text} ~ '^(${pattern})$'`,
    exactText: (text) => `(CAST(${text} AS text) COLLATE "C")`,
    asText(value, type) {
      const reading = (time: string): string => `REPLACE(CAST(${time} AS text), ' ', 'T')`;
      if (type === "timestamp") return instantAsText(value, (instant) => reading(`${instant} AT TIME ZONE 'UTC'`));
      return type === "local_timestamp" ? reading(value) : `CAST(${value} AS text)`;
    },
    sameKey(left, right) {
      const exactly = left.map((column, index) => `${column} IS NOT DISTINCT FROM ${right[index]}`).join(" AND ");
      // CASE hides the second test from the planner, which would count it again, expect one row, and nest loops.
      return `${digest(left)} = ${digest(right)} AND CASE WHEN ${exactly} THEN TRUE ELSE FALSE END`;
    },
    begin: BEGIN,
    // IF NOT EXISTS fails in a race. And while ALTER TABLE waits for one reader, all later readers wait for it.
    beginDdl: `${BEGIN}; SELECT pg_advisory_xact_lock(hashtext(${literal(`connector ${schema}`)})); SET LOCAL lock_timeout = '5s'`,
    schema: {
      find: { sql: "SELECT 1 FROM pg_namespace WHERE nspname = $1", parameters: [schema] },
      create: `CREATE SCHEMA IF NOT EXISTS ${quoteIdentifier(schema)}`,
    },
    keyIndex(name, key) {
      const index = `${workPrefix(name)}key_${hash("sha256", key.join()).slice(0, 8)}`;
      return {
        isDue: {
          sql:
            "SELECT 1 FROM pg_class WHERE oid = to_regclass($1) AND relkind IN ('r', 'p') AND pg_has_role(relowner, 'USAGE') " +
            `AND CASE WHEN to_regclass($2) IS NULL THEN EXISTS (SELECT FROM ${table(name)}) END`,
          parameters: [table(name), table(index)],
        },
        create: `CREATE INDEX IF NOT EXISTS ${index} ON ${table(name)} (${digest(key.map(quoteIdentifier))})`,
        drop: `DROP INDEX IF EXISTS ${table(index)}`,
      };
    },
    refuseCascade,
    reusedTables,
    analyze: (name) => `ANALYZE ${name}`,
    copy: (stage, columns, [{ quote }]) =>
      `COPY ${stage} (${columns.map(({ name }) => quoteIdentifier(name)).join(", ")}) FROM STDIN (FORMAT csv, QUOTE ${literal(quote)}, ENCODING 'UTF8')`,
  };
}
