import type { Column, Diff, DiffRequest, GenerationSummary, Json, KeyList } from "connector/contracts";
import type { Session } from "./driver.js";
import { isoFromSqlTime, numberFromSql } from "./sql-values.js";
import type { TableSql } from "./table-sql.js";

const NO_CURSOR = "CAST(NULL AS VARCHAR)";

function aggregate({ dialect }: TableSql, kind: "MIN" | "MAX" | "SUM", column?: Column): string {
  return column ? dialect.aggregate(kind, dialect.identifier(column.name), column.type) : `${kind}(${NO_CURSOR})`;
}

const cursorRange = (sql: TableSql): string =>
  `${aggregate(sql, "MIN", sql.layout.cursor)}, ${aggregate(sql, "MAX", sql.layout.cursor)}`;

/** A database that stores numbers or times as text cannot tell its driver the type of an aggregate. */
function typed(value: Json = null, column?: Column): Json {
  if (typeof value !== "string" || !column) return value;
  if (column.type.endsWith("timestamp")) return isoFromSqlTime(value);
  return column.type === "decimal" || column.type.endsWith("integer") ? numberFromSql(value) : value;
}

/** Summing every version of a record would count it several times. */
function rowsOf(sql: TableSql): string {
  return sql.layout.write === "historical" ? `(SELECT * FROM ${sql.live} WHERE _is_current) r` : unmarked(sql);
}

function unmarked(sql: TableSql): string {
  return sql.layout.marksDeletes ? `(SELECT * FROM ${sql.live} WHERE _deleted_at IS NULL) r` : sql.live;
}

export async function summarizeGenerations(
  session: Session,
  sql: TableSql,
  sums: string[],
): Promise<GenerationSummary[]> {
  const { cursor } = sql.layout;
  const summed = sums.map(
    (name): Column => ({ name, type: sql.target.tables.get(sql.target.name)?.get(name) ?? "number" }),
  );
  const measures = ["COUNT(*)", cursorRange(sql), ...summed.map((column) => aggregate(sql, "SUM", column))];
  const { rows } = await session.run({
    sql: `SELECT _generation_id, ${measures.join(", ")} FROM ${rowsOf(sql)} GROUP BY _generation_id ORDER BY _generation_id NULLS FIRST`,
  });
  return rows.map(([generation, count, from, to, ...totals]) => ({
    generation: generation as number | null,
    rows: count as number,
    cursorFrom: typed(from, cursor),
    cursorTo: typed(to, cursor),
    sums: Object.fromEntries(summed.map((column, index) => [column.name, typed(totals[index], column)])),
  }));
}

export async function diffGenerations(session: Session, sql: TableSql, request: DiffRequest): Promise<Diff> {
  const { generation, finishedAt, cursorBefore, limit } = request;
  const names = sql.layout.key.length > 0 ? sql.layout.key.map(({ name }) => name) : sql.identity;
  const key = sql.list(names);
  const column = sql.layout.cursor;
  const cursor = column ? sql.dialect.sortKey(sql.name(column.name), column.type) : NO_CURSOR;
  const returned = `FROM ${unmarked(sql)} WHERE _generation_id >= ${generation}`;
  const keys =
    `SELECT ${key}, MAX(COALESCE(_generation_id, -1)) AS _work_last, MIN(COALESCE(_first_generation_id, -1)) AS _work_first, ` +
    `MIN(_first_loaded_at) AS _first_loaded_at, MAX(${cursor}) AS _work_cursor FROM ${unmarked(sql)} GROUP BY ${key}`;
  // A record that was new when the refresh ran, or came after it, does not count as one that earlier syncs missed.
  const wasDue = `_first_loaded_at <= ${sql.time(finishedAt)}${cursorBefore === undefined ? "" : ` AND _work_cursor < ${sql.dialect.sortKey(sql.time(cursorBefore), "timestamp")}`}`;
  const kind = `CASE WHEN _work_last >= ${generation} THEN 'found' WHEN _work_cursor < (SELECT MIN(${cursor}) ${returned}) THEN 'forgotten' ELSE 'missing' END`;
  const differing = `SELECT ${key}, ${kind} AS _work_kind FROM (${keys}) k WHERE _work_last < ${generation} OR (_work_first = ${generation} AND ${wasDue})`;
  const numbered = `SELECT _work_kind, COUNT(*) OVER (PARTITION BY _work_kind) AS _work_count, ROW_NUMBER() OVER (PARTITION BY _work_kind ORDER BY ${key}) AS _work_rank, ${key} FROM (${differing}) d`;
  // At least one row of each kind is needed for its count.
  const listed = await session.run({
    sql: `SELECT * FROM (${numbered}) n WHERE _work_rank <= ${Math.max(1, limit)} ORDER BY _work_rank`,
  });
  const range = await session.run({ sql: `SELECT ${cursorRange(sql)} ${returned}` });

  const list = (wanted: string): KeyList => {
    const rows = listed.rows.filter(([rowKind]) => rowKind === wanted);
    const toKey = (row: Json[]): Record<string, Json> =>
      Object.fromEntries(names.map((name, index) => [name, row[3 + index] ?? null]));
    return { count: (rows[0]?.[1] ?? 0) as number, keys: rows.slice(0, limit).map(toKey) };
  };
  const [from = null, to = null] = (range.rows[0] ?? []).map((value) => typed(value, column));
  return { returned: { from, to }, missing: list("missing"), forgotten: list("forgotten"), found: list("found") };
}
