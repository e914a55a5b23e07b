import type { ColumnType, Dialect } from "connector/warehouse";

const isLongNumber = (type: ColumnType): boolean => type === "decimal" || type === "big_integer";

/** Where SQLite differs from the defaults. The `exact_` functions are in values.ts. */
export const dialect: Dialect = {
  // SQLite would round a DECIMAL to a double. It stores text unchanged if the type's name has TEXT in it, and no INT.
  types: {
    string: "TEXT",
    integer: "INTEGER",
    big_integer: "DIGITS_TEXT",
    number: "REAL",
    decimal: "DECIMAL_TEXT",
    boolean: "BOOLEAN",
    date: "DATE_TEXT",
    timestamp: "TIMESTAMP_TEXT",
    local_timestamp: "LOCAL_TIMESTAMP_TEXT",
    json: "JSON_TEXT",
  },
  catalog: `
    SELECT t.name AS table_name, c.name AS column_name, UPPER(c.type) AS data_type,
      NULL AS numeric_precision, NULL AS numeric_scale,
      IIF(c."notnull" AND c.dflt_value IS NULL, 'true', 'false') AS is_required, 'false' AS is_referenced
    FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'`,
  // A column with one of these names would hide SQLite's own meaning of the word.
  traits: { reservedNames: ["true", "false", "_rowid_"] },
  rowId: "_rowid_",
  nameOf: (name) => name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()),

  cast: (text, type) => (type === "string" || type === "json" ? text : `exact_cast(${text}, '${type}')`),
  exactText: (text) => `(${text} COLLATE BINARY)`,
  asText(value, type) {
    if (type === "number") return `exact_text(${value})`;
    return type === "timestamp" || type === "local_timestamp"
      ? `REPLACE(${value}, ' ', 'T')`
      : `CAST(${value} AS TEXT)`;
  },
  sortKey(value, type) {
    // An offset can carry the last day of 9999 into the year +010000, which must sort after every digit.
    if (type === "timestamp") return `REPLACE(${value}, '+010000', ':')`;
    return isLongNumber(type) ? `exact_key(${value})` : value;
  },
  aggregate(kind, column, type) {
    if (kind === "SUM" && (isLongNumber(type) || type === "integer")) return `exact_sum(${column})`;
    return isLongNumber(type) ? `exact_from_key(${kind}(exact_key(${column})))` : `${kind}(${column})`;
  },

  // Takes the write lock at once, so that writers take turns.
  begin: "BEGIN IMMEDIATE",
  target: (table) => `${table} AS t`,
  deleteUsing: (table, using, where) =>
    `DELETE FROM ${table} WHERE _rowid_ IN (SELECT t._rowid_ FROM ${table} t, ${using} WHERE ${where})`,
  temporaryIndex: (table, columns) => `CREATE INDEX temp._connector_index ON ${table} (${columns})`,
  addColumn: (table, definition) => `ALTER TABLE ${table} ADD COLUMN ${definition}`,
};
