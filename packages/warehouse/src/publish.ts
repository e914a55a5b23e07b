import type { Column, RemovingStep } from "connector/contracts";
import { freshValues, rowKey, updateInPlace } from "./swap.js";
import { type TableSql, withoutOrigin } from "./table-sql.js";
import { VersionOrder } from "./version-order.js";

type ReplaceRange = Extract<RemovingStep, { kind: "replace-range" }>;

export function dropGenerationsStatement(sql: TableSql, below: number, now: number): string {
  return sql.layout.marksDeletes
    ? `UPDATE ${sql.dialect.target(sql.live)} SET ${sql.marking(now)} WHERE ${sql.living(sql.olderThan(below))}`
    : `DELETE FROM ${sql.live} WHERE ${sql.olderThan(below)}`;
}

/** The live rows `t` in a backfill's range. An appending table's older generations are snapshots, and stay. */
export function inRange(sql: TableSql, { bounds, generation }: ReplaceRange): string {
  const { name, type } = sql.layout.cursor as Column;
  const { sortKey, cast } = sql.dialect;
  const cursor = sortKey(`t.${sql.name(name)}`, type);
  const value = (text: string): string => sortKey(cast(`'${text}'`, type), type);
  const range = `(${bounds.map(([from, to]) => `${cursor} >= ${value(from)} AND ${cursor} < ${value(to)}`).join(" OR ")})`;
  return sql.layout.write === "append" ? `${range} AND t._generation_id = ${generation}` : sql.living(range);
}

/** Spares the rows that a sync has loaded since the backfill began, which are newer than the backfill's. */
export function isReplaceable(sql: TableSql, step: ReplaceRange): string {
  if (sql.layout.write === "append") return inRange(sql, step);
  return `${inRange(sql, step)} AND COALESCE(t._extracted_at < ${sql.time(step.since)}, TRUE)`;
}

/** `isReread` marks the stored rows `t` that the temp table's rows replace, whatever their cursor. */
function addStatements(sql: TableSql, from: string, now: number, isReread: string): string[] {
  const temp = sql.dialect.table(from);
  const values = freshValues(sql, now);
  if (sql.layout.write === "append") return [sql.insert(sql.live, values, `${temp} s`)];
  const order = new VersionOrder(sql, now);
  const storedWins = order.storedWins({ supersedes: sql.orMarked("FALSE"), isReread, onTie: order.isLater() });
  const isNews = `(NOT ${sql.isUnchanged()} OR t._generation_id IS DISTINCT FROM s._generation_id)`;
  const updates = {
    ...withoutOrigin(values),
    _loaded_at: `CASE WHEN ${sql.isUnchanged()} THEN t._loaded_at ELSE ${sql.time(now)} END`,
  };
  return [
    `UPDATE ${sql.dialect.target(sql.live)} SET ${sql.assignments(updates)} FROM ${temp} s WHERE ${sql.sameIdentity("t", "s")} AND NOT ${storedWins} AND ${isNews}`,
    sql.insert(sql.live, values, sql.absentFrom(temp, "s", sql.live)),
  ];
}

/** As a load into the live table would: a later generation replaces a row, or stamps it if the user's order keeps it. */
export function absorbStatements(sql: TableSql, from: string, now: number): string[] {
  const isOlder = "COALESCE(t._generation_id < s._generation_id, TRUE)";
  if (sql.layout.write === "append") return addStatements(sql, from, now, isOlder);
  const restamp = `UPDATE ${sql.dialect.target(sql.live)} SET _generation_id = s._generation_id FROM ${sql.dialect.table(from)} s WHERE ${sql.sameIdentity("t", "s")} AND ${isOlder}`;
  return [...addStatements(sql, from, now, isOlder), restamp];
}

export function replaceRangeStatements(sql: TableSql, step: ReplaceRange, now: number): string[] {
  const replaceable = isReplaceable(sql, step);
  const absorb = addStatements(sql, step.from, now, `(${replaceable})`);
  if (sql.layout.write === "append") {
    const key = rowKey(sql);
    if (key.length > 0) return updateInPlace(sql, { from: step.from, sameKey: true, blank: [] }, key, now, replaceable);
    return [`DELETE FROM ${sql.dialect.target(sql.live)} WHERE ${replaceable}`, ...absorb];
  }
  const absent = sql.absentFrom(sql.live, "t", sql.dialect.table(step.from));
  const vanished = `(SELECT DISTINCT ${sql.list(sql.identity, "t")} FROM ${absent} AND ${replaceable})`;
  const isVanished = `${sql.sameIdentity("t", "v")} AND ${replaceable}`;
  return [
    sql.layout.marksDeletes
      ? `UPDATE ${sql.dialect.target(sql.live)} SET ${sql.marking(now)} FROM ${vanished} v WHERE ${isVanished}`
      : sql.dialect.deleteUsing(sql.live, `${vanished} v`, isVanished),
    ...absorb,
  ];
}

export function capTimesStatement(sql: TableSql, at: number): string {
  const limit = sql.time(at);
  const existing = sql.target.tables.get(sql.target.name);
  const times = [
    "_extracted_at",
    "_loaded_at",
    "_first_loaded_at",
    "_valid_from",
    "_valid_to",
    ...(sql.layout.marksDeletes ? ["_deleted_at"] : []),
  ].filter((column) => existing?.has(column));
  const capped = times.map((column) => `${column} = CASE WHEN ${column} > ${limit} THEN ${limit} ELSE ${column} END`);
  return `UPDATE ${sql.live} SET ${capped.join(", ")} WHERE ${times.map((column) => `${column} > ${limit}`).join(" OR ")}`;
}
