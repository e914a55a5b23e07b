import type { ColumnType } from "connector/contracts";
import type { Dialect } from "connector/warehouse";
import { databaseName, identifier, literal, nameOf, objectName, type Place, schemaName, storedName } from "./names.js";
import { Stage } from "./stage.js";

export const BEGIN = "BEGIN TRANSACTION";

const types: Record<ColumnType, string> = {
  string: "VARCHAR",
  integer: "NUMBER(38,0)",
  big_integer: "NUMBER(38,0)",
  number: "FLOAT",
  decimal: "NUMBER(38,9)",
  boolean: "BOOLEAN",
  date: "DATE",
  timestamp: "TIMESTAMP_TZ",
  local_timestamp: "TIMESTAMP_NTZ",
  json: "VARIANT",
};

const typesByName = new Map<string, ColumnType>([
  ...Object.entries(types).map(([type, name]): [string, ColumnType] => [name, type as ColumnType]),
  ["TEXT", "string"],
  ["TIMESTAMP_LTZ", "timestamp"],
]);

/** A column that is too narrow refuses a value, but one with too few decimal places would round it. */
function typeOf(dataType: string, precision: number, scale: number): ColumnType | undefined {
  if (dataType === "NUMBER") return scale === 0 ? "integer" : scale >= 9 ? "decimal" : undefined;
  return dataType.startsWith("TIMESTAMP") && precision < 6 ? undefined : typesByName.get(dataType);
}

// A cast would follow the account's output formats, and cut a double's digits.
const TEXT_FORMATS: Partial<Record<ColumnType, string>> = {
  number: "S9.9999999999999999EE",
  date: "YYYY-MM-DD",
  timestamp: 'YYYY-MM-DD"T"HH24:MI:SS.FF6TZH:TZM',
  local_timestamp: 'YYYY-MM-DD"T"HH24:MI:SS.FF6',
};

function asText(value: string, type: ColumnType): string {
  if (type === "json") return `TO_JSON(${value})`;
  const format = TEXT_FORMATS[type];
  return format ? `TO_VARCHAR(${value}, '${format}')` : `CAST(${value} AS VARCHAR)`;
}

export function findSchema(place: Place): string {
  const name = literal(storedName(place.schema));
  return `SELECT 1 FROM ${databaseName(place)}.INFORMATION_SCHEMA.SCHEMATA WHERE schema_name = ${name}`;
}

export function snowflakeDialect(place: Place): Dialect {
  const stage = new Stage(place);
  return {
    traits: {
      longestName: 255,
      reservedNames: [
        "constraint",
        "current_date",
        "current_time",
        "current_timestamp",
        "current_user",
        "localtime",
        "localtimestamp",
      ],
      // Each commit wakes a warehouse that bills a minute at least.
      commitAfter: { rows: 1_000_000, bytes: 2 ** 30, milliseconds: 15 * 60_000 },
      // A warehouse loads its files side by side.
      closeFileAfter: { rows: 500_000, bytes: 32 * 2 ** 20 },
    },
    types,
    typeOf,
    identifier,
    nameOf,
    table: (name) => objectName(place, name),
    catalog:
      "SELECT table_name, column_name, data_type, COALESCE(numeric_precision, datetime_precision, 9) AS numeric_precision, " +
      "numeric_scale, is_nullable = 'NO' AND column_default IS NULL AND COALESCE(is_identity, 'NO') = 'NO' AS is_required, " +
      `FALSE AS is_referenced FROM ${databaseName(place)}.INFORMATION_SCHEMA.COLUMNS WHERE table_schema = ${literal(storedName(place.schema))}`,
    clock: "DATE_PART(EPOCH_MILLISECOND, CURRENT_TIMESTAMP())",
    matches: (text, pattern) => `REGEXP_LIKE(COLLATE(${text}, ''), '${pattern}')`,
    tryCast: (text, type) => `TRY_CAST(${text} AS ${types[type]})`,
    exactText: (text) => `MD5(${text})`,
    asText,
    renameTable: (table, name) => `ALTER TABLE ${table} RENAME TO ${objectName(place, name)}`,
    // Snowflake does not enforce keys, but a MERGE locks the table.
    stateKey: "NOT NULL",
    insertState: (table, row, bind) =>
      `MERGE INTO ${table} t USING (SELECT ${bind(row.table_name)} AS table_name) s ON t.table_name = s.table_name ` +
      `WHEN NOT MATCHED THEN INSERT (${Object.keys(row).join(", ")}) VALUES (${Object.values(row).map(bind).join(", ")})`,
    upsert: "merge",
    insertOverwrite: true,
    staging: "permanent",
    parseJson: "PARSE_JSON",
    createWorkTable: "CREATE TRANSIENT TABLE",
    begin: BEGIN,
    schema: { find: { sql: findSchema(place) }, create: `CREATE SCHEMA IF NOT EXISTS ${schemaName(place)}` },
    setUp: [stage.create],
    upload: (table, file) => stage.put(table, file),
    filesPerCopy: 1000,
    copy: (into, columns, files, table) =>
      stage.copy(into, columns.map(({ name }) => identifier(name)).join(", "), files, table),
  };
}
