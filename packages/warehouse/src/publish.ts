import type { Column, RemovingStep } from "connector/core";
import type { TableSql } from "./table-sql.js";

type Swap = Extract<RemovingStep, { kind: "swap" }>;
type ReplaceRange = Extract<RemovingStep, { kind: "replace-range" }>;

/** Replaces the live table's rows and not the table, which would lose its grants and break its views. */
export function swapStatements(sql: TableSql, { from, sameKey }: Swap, now: string): string[] {
  const { dialect, live } = sql;
  const fresh = { ...sql.copiedValues("s"), _loaded_at: now, _first_loaded_at: now };
  const inherits = sameKey && sql.identity.length > 0;
  const key = sql.list(sql.identity);
  const origins =
    `SELECT ${key}, MIN(_first_generation_id) AS _first_generation_id, MIN(_first_loaded_at) AS _first_loaded_at, ` +
    `TRUE AS _work_matched FROM ${live} GROUP BY ${key}`;
  const insert = (originTable: string, verb?: string): string => {
    const values = inherits ? sql.inheritOrigin(fresh, "t", "t._work_matched") : fresh;
    const join = inherits ? ` LEFT JOIN ${originTable} t ON ${sql.sameIdentity("t", "s")}` : "";
    return sql.insert(live, values, `${dialect.table(from)} s${join}`, verb);
  };
  if (dialect.insertOverwrite) return [insert(`(${origins})`, "INSERT OVERWRITE INTO")];

  // Not TRUNCATE, which shows some Postgres readers an empty table. First, or a user's unique index would object.
  const saved = sql.name(`${sql.stageName}_origins`);
  const replace = [`DELETE FROM ${live}`, insert(saved)];
  if (!inherits) return replace;
  return [...sql.temporaryTable(saved, origins), ...replace, `DROP TABLE ${saved}`];
}

export function dropGenerationsStatement(sql: TableSql, below: number): string {
  return `DELETE FROM ${sql.live} WHERE ${sql.olderThan(below)}`;
}

/** The live rows `t` that a backfill answers for. An appending table's older generations are snapshots, and stay. */
function inRange(sql: TableSql, { bounds, generation }: ReplaceRange): string {
  const { name, type } = sql.layout.cursor as Column;
  const cursor = `t.${sql.name(name)}`;
  const value = (text: string): string => `CAST('${text}' AS ${sql.dialect.types[type]})`;
  const range = `(${bounds.map(([from, to]) => `${cursor} >= ${value(from)} AND ${cursor} < ${value(to)}`).join(" OR ")})`;
  return sql.layout.write === "append" ? `${range} AND t._generation_id = ${generation}` : range;
}

/** The rows `alias` of `table` whose key `other` lacks. Snowflake refuses many a correlated NOT EXISTS. */
function absentFrom(sql: TableSql, table: string, alias: string, other: string): string {
  const keys = `(SELECT ${sql.list(sql.identity)}, TRUE AS _work_matched FROM ${other})`;
  return `${table} ${alias} LEFT JOIN ${keys} o ON ${sql.sameIdentity(alias, "o")} WHERE o._work_matched IS NULL`;
}

export function absorbStatements(sql: TableSql, from: string, now: string): string[] {
  const temp = sql.dialect.table(from);
  const values = { ...sql.copiedValues("s"), _loaded_at: now, _first_loaded_at: now };
  if (sql.layout.write === "append") return [sql.insert(sql.live, values, `${temp} s`)];
  const { _first_generation_id, _first_loaded_at, ...updates } = values as Record<string, string>;
  const storedWins = sql.storedWins("t._extracted_at > s._extracted_at");
  return [
    `UPDATE ${sql.live} t SET ${sql.assignments(updates)} FROM ${temp} s WHERE ${sql.sameIdentity("t", "s")} AND NOT ${storedWins}`,
    sql.insert(sql.live, values, absentFrom(sql, temp, "s", sql.live)),
  ];
}

export function replaceRangeStatements(sql: TableSql, step: ReplaceRange, now: string): string[] {
  const absorb = absorbStatements(sql, step.from, now);
  if (sql.layout.write === "append") return [`DELETE FROM ${sql.live} t WHERE ${inRange(sql, step)}`, ...absorb];
  // What a sync has loaded meanwhile is newer than anything the backfill knows.
  const removable = `${inRange(sql, step)} AND COALESCE(t._extracted_at < ${sql.time(step.since)}, TRUE)`;
  const absent = absentFrom(sql, sql.live, "t", sql.dialect.table(step.from));
  const vanished = `(SELECT DISTINCT ${sql.list(sql.identity, "t")} FROM ${absent} AND ${removable})`;
  return [
    `DELETE FROM ${sql.live} t USING ${vanished} v WHERE ${sql.sameIdentity("t", "v")} AND ${removable}`,
    ...absorb,
  ];
}

/** One row: how many rows a step could remove, and how many of them it keeps or brings anew. */
export function measureQuery(sql: TableSql, step: RemovingStep): string {
  const count = (from: string): string => `(SELECT COUNT(*) FROM ${from})`;
  const appending = sql.layout.write === "append";
  // An appending table holds a copy of the stream in each generation, so one copy is compared with another.
  const largestGeneration = (where: string): string =>
    `(SELECT COALESCE(MAX(n), 0) FROM (SELECT COUNT(*) AS n FROM ${sql.live} WHERE ${where} GROUP BY _generation_id) g)`;
  if (step.kind === "drop-generations") {
    const old = sql.olderThan(step.below);
    return appending
      ? `SELECT ${largestGeneration(old)}, ${largestGeneration(`NOT ${old}`)}`
      : `SELECT ${count(sql.live)}, ${count(`${sql.live} WHERE NOT ${old}`)}`;
  }
  const reach = step.kind === "swap" ? "TRUE" : inRange(sql, step);
  const before = appending && step.kind === "swap" ? largestGeneration("TRUE") : count(`${sql.live} t WHERE ${reach}`);
  const comparable = !appending && !sql.byRecordHash && (step.kind !== "swap" || step.sameKey);
  const temp = sql.dialect.table(step.from);
  const after = count(
    comparable ? `${sql.live} t JOIN ${temp} s ON ${sql.sameIdentity("t", "s")} WHERE ${reach}` : temp,
  );
  return `SELECT ${before}, ${after}`;
}
