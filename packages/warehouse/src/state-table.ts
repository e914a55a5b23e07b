import { STATE_TABLE, type StateRow, type TableChange } from "connector/contracts";
import type { FullDialect } from "./defaults.js";
import type { Statement } from "./driver.js";

export interface CommitStatement extends Statement {
  /**
   * What its result says about a table. `counts`: its one row holds the records that lost and the rows removed.
   * `empty`: it changes a row if the change's `ifEmpty` applies. Otherwise the rows that it changes count as such.
   */
  tells?: { table: string; what: "counts" | "empty" | "removed" | "restored" };
}

export const STATE_COLUMNS = [
  "version",
  "live_token",
  "refresh_token",
  "table_state",
  "live_state",
  "refresh_state",
] as const;

/** From its values in the order of `STATE_COLUMNS`. */
export function stateRowOf(values: unknown[]): StateRow {
  return Object.fromEntries(STATE_COLUMNS.map((column, index) => [column, values[index]])) as unknown as StateRow;
}

export function statesQuery(dialect: FullDialect): string {
  return `SELECT table_name, ${STATE_COLUMNS.join(", ")} FROM ${dialect.table(STATE_TABLE)}`;
}

export function createStateTable(dialect: FullDialect): string {
  const columns = STATE_COLUMNS.map((column) => `${column} VARCHAR NOT NULL`).join(", ");
  return `CREATE TABLE IF NOT EXISTS ${dialect.table(STATE_TABLE)} (table_name VARCHAR ${dialect.stateKey}, ${columns})`;
}

export type Bind = (value: string) => string;

/** Builds a statement whose values are bound in the order that they appear. */
export function bound(dialect: FullDialect, build: (bind: Bind) => string): Statement {
  const parameters: string[] = [];
  const sql = build((value) => dialect.placeholder(parameters.push(value)));
  return { sql, parameters };
}

function updateRow(dialect: FullDialect, bind: Bind, values: object, where: object): string {
  const pairs = (of: object): string[] => Object.entries(of).map(([column, value]) => `${column} = ${bind(value)}`);
  return `UPDATE ${dialect.table(STATE_TABLE)} SET ${pairs(values).join(", ")} WHERE ${pairs(where).join(" AND ")}`;
}

export function hasRows(dialect: FullDialect, table: string): string {
  return `EXISTS (SELECT 1 FROM ${dialect.table(table)})`;
}

/** The first statement of every commit. */
export function compareAndSwap(dialect: FullDialect, { table, expect, expectsRows, state }: TableChange): Statement {
  const stateTable = dialect.table(STATE_TABLE);
  const statement = bound(dialect, (bind) => {
    if (expect) {
      const update = updateRow(dialect, bind, state, { table_name: table.name, ...expect });
      return expectsRows ? `${update} AND ${hasRows(dialect, table.name)}` : update;
    }
    return dialect.insertState(stateTable, { table_name: table.name, ...state }, bind);
  });
  return { ...statement, guard: true };
}

export function storeIfEmpty(
  dialect: FullDialect,
  name: string,
  { table, state }: NonNullable<TableChange["ifEmpty"]>,
): CommitStatement {
  const statement = bound(
    dialect,
    (bind) => `${updateRow(dialect, bind, state, { table_name: name })} AND NOT ${hasRows(dialect, table)}`,
  );
  return { ...statement, tells: { table: name, what: "empty" } };
}
