import type { Diff, DiffRequest, GenerationSummary, Json, KeyList } from "connector/contracts";
import type { Session } from "./dialect.js";
import type { TableSql } from "./table-sql.js";

function cursorOf({ layout, dialect }: TableSql): string {
  return layout.cursor ? dialect.identifier(layout.cursor.name) : "CAST(NULL AS VARCHAR)";
}

/** Summing every version of a record would count it several times. */
function rowsOf(sql: TableSql): string {
  return sql.layout.write === "historical" ? `(SELECT * FROM ${sql.live} WHERE _is_current) r` : sql.live;
}

export async function summarizeGenerations(
  session: Session,
  sql: TableSql,
  sums: string[],
): Promise<GenerationSummary[]> {
  const cursor = cursorOf(sql);
  const measures = [
    "COUNT(*)",
    `MIN(${cursor})`,
    `MAX(${cursor})`,
    ...sums.map((column) => `SUM(${sql.name(column)})`),
  ];
  const { rows } = await session.run({
    sql: `SELECT _generation_id, ${measures.join(", ")} FROM ${rowsOf(sql)} GROUP BY _generation_id ORDER BY _generation_id NULLS FIRST`,
  });
  return rows.map(([generation, count, cursorFrom = null, cursorTo = null, ...totals]) => ({
    generation: generation as number | null,
    rows: count as number,
    cursorFrom,
    cursorTo,
    sums: Object.fromEntries(sums.map((column, index) => [column, totals[index] ?? null])),
  }));
}

export async function diffGenerations(session: Session, sql: TableSql, request: DiffRequest): Promise<Diff> {
  const { generation, finishedAt, cursorBefore, limit } = request;
  const names = sql.layout.key.length > 0 ? sql.layout.key.map(({ name }) => name) : sql.identity;
  const key = sql.list(names);
  const cursor = cursorOf(sql);
  const returned = `FROM ${sql.live} WHERE _generation_id >= ${generation}`;
  const keys =
    `SELECT ${key}, MAX(COALESCE(_generation_id, -1)) AS _work_last, MIN(COALESCE(_first_generation_id, -1)) AS _work_first, ` +
    `MIN(_first_loaded_at) AS _first_loaded_at, MAX(${cursor}) AS _work_cursor FROM ${sql.live} GROUP BY ${key}`;
  // What was simply new when the refresh ran, or came after it, was not missed before.
  const wasDue = `_first_loaded_at <= ${sql.time(finishedAt)}${cursorBefore === undefined ? "" : ` AND _work_cursor < ${sql.time(cursorBefore)}`}`;
  const kind = `CASE WHEN _work_last >= ${generation} THEN 'found' WHEN _work_cursor < (SELECT MIN(${cursor}) ${returned}) THEN 'forgotten' ELSE 'missing' END`;
  const differing = `SELECT ${key}, ${kind} AS _work_kind FROM (${keys}) k WHERE _work_last < ${generation} OR (_work_first = ${generation} AND ${wasDue})`;
  const numbered = `SELECT _work_kind, COUNT(*) OVER (PARTITION BY _work_kind) AS _work_count, ROW_NUMBER() OVER (PARTITION BY _work_kind ORDER BY ${key}) AS _work_rank, ${key} FROM (${differing}) d`;
  // At least one row of each kind is needed for its count.
  const listed = await session.run({
    sql: `SELECT * FROM (${numbered}) n WHERE _work_rank <= ${Math.max(1, limit)} ORDER BY _work_rank`,
  });
  const range = await session.run({ sql: `SELECT MIN(${cursor}), MAX(${cursor}) ${returned}` });

  const list = (wanted: string): KeyList => {
    const rows = listed.rows.filter(([rowKind]) => rowKind === wanted);
    const toKey = (row: Json[]): Record<string, Json> =>
      Object.fromEntries(names.map((name, index) => [name, row[3 + index] ?? null]));
    return { count: (rows[0]?.[1] ?? 0) as number, keys: rows.slice(0, limit).map(toKey) };
  };
  const [from = null, to = null] = range.rows[0] ?? [];
  return { returned: { from, to }, missing: list("missing"), forgotten: list("forgotten"), found: list("found") };
}
