import type { Stamp, TableSql } from "./table-sql.js";

const ORIGIN = ["_first_generation_id", "_first_loaded_at"];
const STORED_IS_LATER = "t._extracted_at > s._extracted_at";

/** Merges the staging table into `into`, leaving one row for each key. Running it again changes no data. */
export function mergeStatements(sql: TableSql, into: string, stamp: Stamp, hasNullKeys: boolean): string[] {
  return (sql.dialect.upsert === "merge" ? asOneMerge : asDeleteAndInsert)(sql, into, stamp, hasNullKeys);
}

/** Numbers the staged rows of one identity: the best first or, if they are identical records, as they came. */
function rank(sql: TableSql): string {
  return `ROW_NUMBER() OVER (PARTITION BY ${sql.list(sql.identity)} ORDER BY ${sql.byRecordHash ? "_seq" : sql.winnerFirst()})`;
}

/** Each key's best row among the `ranked`. Identical records all stay, told apart by their rank. */
function winners(sql: TableSql, ranked: string, isBest = "_work_rank = 1"): string {
  if (!sql.byRecordHash) return `(SELECT * FROM ${ranked} ranked WHERE ${isBest})`;
  const others = sql.list(sql.stageColumns.map(({ name }) => name).filter((column) => column !== "_record_hash"));
  return `(SELECT ${others}, _record_hash || '-' || CAST(_work_rank AS VARCHAR) AS _record_hash FROM ${ranked} ranked)`;
}

/** A reread row takes the new generation even when its stored data wins. */
function restamp({ generation, now }: Stamp): string {
  return `_generation_id = ${generation}, _loaded_at = ${now}`;
}

function asOneMerge(sql: TableSql, into: string, stamp: Stamp, hasNullKeys: boolean): string[] {
  const values = sql.stagedValues(stamp);
  const updates = Object.fromEntries(Object.entries(values).filter(([column]) => !ORIGIN.includes(column)));
  const staged = winners(sql, `(SELECT x.*, ${rank(sql)} AS _work_rank FROM ${sql.staged} x)`);
  const storedWins = sql.storedWins(STORED_IS_LATER);
  return [
    [
      `MERGE INTO ${sql.dialect.table(into)} t USING ${staged} s ON ${sql.sameIdentity("t", "s", hasNullKeys)}`,
      `WHEN MATCHED AND NOT ${storedWins} AND s._deleted IS NULL THEN UPDATE SET ${sql.assignments(updates)}`,
      `WHEN MATCHED AND NOT ${storedWins} THEN DELETE`,
      `WHEN MATCHED AND ${sql.olderThan(stamp.generation, "t")} THEN UPDATE SET ${restamp(stamp)}`,
      `WHEN NOT MATCHED AND s._deleted IS NULL THEN INSERT (${sql.list(Object.keys(values))}) VALUES (${Object.values(values).join(", ")})`,
    ].join("\n"),
  ];
}

/** Notes the exceptions in narrow tables first, so that the wide rows are moved only once, and new ones cheaply. */
function asDeleteAndInsert(sql: TableSql, into: string, stamp: Stamp, hasNullKeys: boolean): string[] {
  const table = sql.dialect.table(into);
  const [repeats, matches] = [sql.name(`${sql.stageName}_repeats`), sql.name(`${sql.stageName}_matches`)];
  const written = new Set(sql.columns.map(({ name }) => name));
  // Columns that the source no longer sends, or never did, keep their values.
  const carried = [...(sql.target.tables.get(into)?.keys() ?? [])].filter((column) => !written.has(column));
  const staged = winners(
    sql,
    `(SELECT x.*, COALESCE(r._work_rank, 1) AS _work_rank FROM ${sql.staged} x LEFT JOIN ${repeats} r ON r._seq = x._seq)`,
    // CASE hides the test from Postgres's planner, which would expect few rows and nest loops.
    "CASE WHEN _work_rank = 1 THEN TRUE ELSE FALSE END",
  );
  const { rowId } = sql.dialect;
  // A real column of that name hides it.
  const [address, sameRow] =
    rowId && !written.has(rowId) && !carried.includes(rowId)
      ? [`t.${rowId} AS _work_row`, `t.${rowId} = m._work_row`]
      : [sql.list(sql.identity, "s"), sql.sameIdentity("t", "m", hasNullKeys)];
  const values = {
    ...sql.inheritOrigin(sql.stagedValues(stamp), "m", "m._seq IS NOT NULL"),
    ...Object.fromEntries(carried.map((column) => [column, `m.${sql.name(column)}`])),
  };
  return [
    ...sql.temporaryTable(
      repeats,
      `SELECT * FROM (SELECT _seq, ${rank(sql)} AS _work_rank FROM ${sql.staged}) ranked WHERE _work_rank > 1`,
    ),
    ...sql.temporaryTable(
      matches,
      `SELECT s._seq, ${address}, ${sql.list([...ORIGIN, ...carried], "t")}, ` +
        `${sql.storedWins(STORED_IS_LATER)} AS _work_stored_wins ` +
        `FROM ${staged} s JOIN ${table} t ON ${sql.sameIdentity("t", "s", hasNullKeys)}`,
    ),
    `UPDATE ${table} t SET ${restamp(stamp)} FROM ${matches} m WHERE m._work_stored_wins AND ${sql.olderThan(stamp.generation, "t")} AND ${sameRow}`,
    `DELETE FROM ${table} t USING ${matches} m WHERE NOT m._work_stored_wins AND ${sameRow}`,
    sql.insert(
      table,
      values,
      `${staged} s LEFT JOIN ${matches} m ON m._seq = s._seq WHERE m._work_stored_wins IS NOT TRUE AND s._deleted IS NULL`,
    ),
    `DROP TABLE ${repeats}`,
    `DROP TABLE ${matches}`,
  ];
}
