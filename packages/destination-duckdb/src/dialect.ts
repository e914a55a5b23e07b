import type { ColumnType } from "connector/contracts";
import { type Dialect, instantAsText, quoteLiteral } from "connector/warehouse";

const types: Record<ColumnType, string> = {
  string: "VARCHAR",
  integer: "BIGINT",
  big_integer: "DECIMAL(38,0)",
  number: "DOUBLE",
  decimal: "DECIMAL(38,9)",
  boolean: "BOOLEAN",
  date: "DATE",
  timestamp: "TIMESTAMP WITH TIME ZONE",
  local_timestamp: "TIMESTAMP",
  json: "JSON",
};

// A narrower integer column refuses a value that it cannot hold, so it changes nothing silently.
const typesByName = new Map<string, ColumnType>([
  ...Object.entries(types).map(([type, name]): [string, ColumnType] => [name, type as ColumnType]),
  ["INTEGER", "integer"],
]);

// DuckDB commits a full row group without copying it. It copies fewer rows, and writes them to its log first.
const ROW_GROUP = { rows: 122_880, bytes: 96 * 2 ** 20 };
const SMALLEST_BUFFER = 4 * 2 ** 20;

export const dialect: Dialect = {
  traits: {
    // JSON is full of double quotes, and each would need escaping.
    quote: "'",
    storesNul: true,
    longestName: 255,
    commitAfter: { ...ROW_GROUP, milliseconds: 60_000 },
    closeFileAfter: ROW_GROUP,
  },
  types,
  typeOf: (dataType) => typesByName.get(dataType),
  nameOf: (name) => name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()),
  placeholder: (position) => `$${position}`,
  catalog:
    "SELECT *, NOT is_nullable AND column_default IS NULL AS is_required, FALSE AS is_referenced FROM duckdb_columns() " +
    "WHERE database_name = current_database() AND schema_name = 'main' AND NOT internal",
  matches: (text, pattern) => `regexp_full_match(${text}, '${pattern}')`,
  tryCast: (text, type) => `TRY_CAST(${text} AS ${types[type]})`,
  exactText: (text) => `encode(${text})`,
  asText(value, type) {
    const reading = (time: string): string => `REPLACE(CAST(${time} AS VARCHAR), ' ', 'T')`;
    if (type === "timestamp") return instantAsText(value, (instant) => reading(`make_timestamp(epoch_us(${instant}))`));
    return type === "local_timestamp" ? reading(value) : `CAST(${value} AS VARCHAR)`;
  },
  rowId: "rowid",
  upsert: "delete-insert",
  begin: "BEGIN TRANSACTION",
  copy(stage, _columns, [{ path, longestRow, quote }]) {
    const size = Math.max(SMALLEST_BUFFER, longestRow + 1);
    const options =
      `FORMAT csv, HEADER false, AUTO_DETECT false, DELIM ',', QUOTE ${quoteLiteral(quote)}, ESCAPE ${quoteLiteral(quote)}, ` +
      `NEW_LINE '\\n', ALLOW_QUOTED_NULLS false, PARALLEL false, MAX_LINE_SIZE ${size}, BUFFER_SIZE ${size}`;
    // DuckDB tries a path as a glob first, but no other file has this random name.
    return `COPY ${stage} FROM ${quoteLiteral(path)} (${options})`;
  },
};
