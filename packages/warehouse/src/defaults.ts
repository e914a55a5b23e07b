import { columnTypes, type DestinationTraits } from "connector/contracts";
import type { Dialect, StandardSql } from "./dialect.js";

export type FullDialect = Dialect & StandardSql & { traits: DestinationTraits };

const TRAITS: DestinationTraits = {
  quote: '"',
  storesNul: false,
  longestName: 63,
  reservedNames: [],
  commitAfter: { rows: 100_000, bytes: 128 * 2 ** 20, milliseconds: 60_000 },
  closeFileAfter: { rows: 50_000, bytes: 16 * 2 ** 20 },
};

export function quoteIdentifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** For a database in which a backslash escapes nothing. */
export function quoteLiteral(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** Fills in what a dialect leaves out. A default that builds on another member uses the dialect's own. */
export function withDefaults(own: Dialect): FullDialect {
  const dialect: FullDialect = {
    typeOf: (dataType) => columnTypes.find((type) => own.types[type] === dataType),
    identifier: quoteIdentifier,
    nameOf: (name) => name,
    table: (name) => dialect.identifier(name),
    placeholder: () => "?",
    cast: (text, type) => `CAST(${text} AS ${own.types[type]})`,
    tryCast: (text, type) => dialect.cast(text, type),
    matches: (text, pattern) => `REGEXP_LIKE(${text}, '^(${pattern})$')`,
    exactText: (text) => text,
    sortKey: (value) => value,
    aggregate: (kind, column) => `${kind}(${column})`,
    begin: "BEGIN",
    target: (table) => `${table} t`,
    deleteUsing: (table, using, where) => `DELETE FROM ${dialect.target(table)} USING ${using} WHERE ${where}`,
    addColumn: (table, definition) => `ALTER TABLE ${table} ADD COLUMN IF NOT EXISTS ${definition}`,
    renameTable: (table, name) => `ALTER TABLE ${table} RENAME TO ${dialect.identifier(name)}`,
    createWorkTable: "CREATE TABLE",
    stateKey: "PRIMARY KEY",
    insertState: (table, row, bind) =>
      `INSERT INTO ${table} (${Object.keys(row).join(", ")}) VALUES (${Object.values(row).map(bind).join(", ")}) ON CONFLICT DO NOTHING`,
    setUp: [],
    copy(stage, columns) {
      const names = columns.map(({ name }) => dialect.identifier(name));
      const values = columns.map(({ type }, index) => dialect.cast(dialect.placeholder(index + 1), type));
      return `INSERT INTO ${stage} (${names.join(", ")}) VALUES (${values.join(", ")})`;
    },
    filesPerCopy: 1,
    staging: "per-commit",
    upsert: "update-insert",
    ...own,
    traits: { ...TRAITS, ...own.traits },
  };
  return dialect;
}
