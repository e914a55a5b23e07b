import { STATE_TABLE, type TableChange } from "connector/contracts";
import type { Dialect, Statement } from "./dialect.js";

export const STATE_COLUMNS = [
  "version",
  "live_token",
  "refresh_token",
  "table_state",
  "live_state",
  "refresh_state",
] as const;

export function createStateTable(dialect: Dialect): string {
  const columns = STATE_COLUMNS.map((column) => `${column} VARCHAR NOT NULL`).join(", ");
  // Where MERGE creates the row, keys are not enforced anyway.
  const key = dialect.upsert === "merge" ? "NOT NULL" : "PRIMARY KEY";
  return `CREATE TABLE IF NOT EXISTS ${dialect.table(STATE_TABLE)} (table_name VARCHAR ${key}, ${columns})`;
}

type Bind = (value: string) => string;

/** Builds a statement whose values are bound in the order that they appear. */
export function bound(dialect: Dialect, build: (bind: Bind) => string): Statement {
  const parameters: string[] = [];
  const sql = build((value) => dialect.placeholder(parameters.push(value)));
  return { sql, parameters };
}

function updateRow(dialect: Dialect, bind: Bind, values: object, where: object): string {
  const pairs = (of: object): string[] => Object.entries(of).map(([column, value]) => `${column} = ${bind(value)}`);
  return `UPDATE ${dialect.table(STATE_TABLE)} SET ${pairs(values).join(", ")} WHERE ${pairs(where).join(" AND ")}`;
}

export function hasRows(dialect: Dialect, table: string): string {
  return `EXISTS (SELECT 1 FROM ${dialect.table(table)})`;
}

/** The first statement of every commit. */
export function compareAndSwap(dialect: Dialect, { table, expect, expectsRows, state }: TableChange): Statement {
  const stateTable = dialect.table(STATE_TABLE);
  const statement = bound(dialect, (bind) => {
    if (expect) {
      const update = updateRow(dialect, bind, state, { table_name: table.name, ...expect });
      return expectsRows ? `${update} AND ${hasRows(dialect, table.name)}` : update;
    }
    const row = { table_name: table.name, ...state };
    const insert = (): string => `(${Object.keys(row).join(", ")}) VALUES (${Object.values(row).map(bind).join(", ")})`;
    return dialect.upsert === "merge"
      ? `MERGE INTO ${stateTable} t USING (SELECT ${bind(table.name)} AS table_name) s ON t.table_name = s.table_name WHEN NOT MATCHED THEN INSERT ${insert()}`
      : `INSERT INTO ${stateTable} ${insert()} ON CONFLICT DO NOTHING`;
  });
  return { ...statement, guard: true };
}

export function storeIfEmpty(
  dialect: Dialect,
  name: string,
  { table, state }: NonNullable<TableChange["ifEmpty"]>,
): Statement {
  const statement = bound(
    dialect,
    (bind) => `${updateRow(dialect, bind, state, { table_name: name })} AND NOT ${hasRows(dialect, table)}`,
  );
  return { ...statement, tells: { table: name, what: "empty" } };
}
