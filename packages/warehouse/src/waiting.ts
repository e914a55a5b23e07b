import type { RemovingStep, Step } from "connector/contracts";
import type { LoadStep } from "./merge.js";
import type { CommitStatement } from "./state-table.js";
import type { TableSql } from "./table-sql.js";
import { takenRows } from "./taken-rows.js";

// A waiting table holds the rows that one refresh removed. Until then it holds the keys that the source has deleted
// during the refresh, with `_deleted` set.

type Restore = Extract<Step, { kind: "restore" }>;

/** From a query, so that columns which someone else added keep their types. */
export function createWaitingTable(sql: TableSql, name: string): string {
  const { createWorkTable, table } = sql.dialect;
  const columns = [sql.list(sql.sharedColumns(sql.target.name)), sql.nullAs({ name: "_deleted", type: "boolean" })];
  return `${createWorkTable} IF NOT EXISTS ${table(name)} AS SELECT ${columns.join(", ")} FROM ${sql.live} WHERE FALSE`;
}

/** Runs before the step itself. */
export function keepStatements(sql: TableSql, step: RemovingStep): string[] {
  if (!("keepIn" in step) || !step.keepIn) return [];
  const waiting = sql.dialect.table(step.keepIn);
  const columns = sql.sharedColumns(sql.target.name, step.keepIn);
  const taken = `(SELECT ${sql.list(columns, "t")} FROM ${takenRows(sql, step)})`;
  const values = sql.copiedValues("s", columns);
  if (sql.identity.length === 0) return [sql.insert(waiting, values, `${taken} s`)];
  return [
    sql.insert(waiting, values, sql.absentFrom(taken, "s", waiting)),
    `DELETE FROM ${waiting} WHERE _deleted IS NOT NULL`,
  ];
}

/** Sees to it that no restore brings back a key which a load deletes. */
export function forgetDeletedStatements(sql: TableSql, { load, waiting = [], keepIn }: LoadStep): string[] {
  if (!load.hasDeletes || sql.identity.length === 0) return [];
  const { deleteUsing, table } = sql.dialect;
  const deleted = `(SELECT DISTINCT ${sql.list(sql.identity)} FROM ${sql.staged} x WHERE _deleted IS NOT NULL) s`;
  const hasKey = (name: string): boolean => sql.identity.every((column) => sql.target.tables.get(name)?.has(column));
  return [
    ...waiting.filter(hasKey).map((name) => deleteUsing(table(name), deleted, sql.sameIdentity("t", "s"))),
    ...(keepIn
      ? [sql.insert(table(keepIn), { ...sql.copiedValues("s", sql.identity), _deleted: "TRUE" }, deleted)]
      : []),
  ];
}

export function restoreStatements(sql: TableSql, step: Restore, now: number): CommitStatement[] {
  const columns = sql.sharedColumns(sql.target.name, step.from);
  const insert = (from: string): string =>
    sql.insert(sql.live, { ...sql.copiedValues("s", columns), _loaded_at: sql.time(now) }, from);
  const tells = { table: sql.target.name, what: "restored" } as const;
  if (sql.identity.length === 0) return [{ sql: insert(`${missingCopies(sql, step, columns)} s`), tells }];

  const latest = latestOfEachKey(sql, step, columns);
  const unmark =
    `UPDATE ${sql.dialect.target(sql.live)} SET _deleted_at = NULL, _loaded_at = ${sql.time(now)} ` +
    `FROM ${latest} s WHERE ${sql.sameIdentity("t", "s")} AND t._deleted_at IS NOT NULL`;
  const statements = [...(sql.layout.marksDeletes ? [unmark] : []), insert(sql.absentFrom(latest, "s", sql.live))];
  return statements.map((text) => ({ sql: text, tells }));
}

/** Rows that were stored under another key may have this one several times, or not at all. */
function latestOfEachKey(sql: TableSql, { from }: Restore, columns: string[]): string {
  const { cursor } = sql.layout;
  const byCursor =
    cursor && columns.includes(cursor.name) && cursor.type !== "json"
      ? [sql.dialect.sortKey(sql.name(cursor.name), cursor.type)]
      : [];
  const order = [...byCursor, "_extracted_at"].map((term) => `${term} DESC NULLS LAST`).join(", ");
  const lacksKey = sql.identity.map((column) => `${sql.name(column)} IS NULL`).join(" AND ");
  const ranked = `SELECT w.*, ROW_NUMBER() OVER (PARTITION BY ${sql.list(sql.identity)} ORDER BY ${order}) AS _work_rank FROM ${sql.dialect.table(from)} w`;
  return `(SELECT * FROM (${ranked}) ranked WHERE _work_rank = 1 OR (${lacksKey}))`;
}

/** An appending table's rows are told apart by the source's key and cursor, if it has a key, and otherwise by their content. */
function missingCopies(sql: TableSql, { from, unless }: Restore, columns: string[]): string {
  const waiting = sql.dialect.table(from);
  if (!unless) return waiting;
  const { key, cursor, columns: data } = sql.layout;
  const telling = (key.length > 0 ? [...key, ...(cursor ? [cursor] : [])] : data)
    .map(({ name }) => name)
    .filter((name) => columns.includes(name));
  const by = [
    ...telling,
    ...(key.length > 0 ? [] : ["_extra"]),
    ...(unless === "in-generation" ? ["_generation_id"] : []),
  ];
  return sql.surplus(`${waiting} t`, `${sql.live} t`, columns, [...new Set(by)]);
}
