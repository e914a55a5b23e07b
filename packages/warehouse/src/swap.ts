import type { Step } from "connector/contracts";
import { type TableSql, type Values, withoutOrigin } from "./table-sql.js";
import { closing } from "./versions.js";

export type Swap = Extract<Step, { kind: "swap" }>;

/** Replaces the live table's rows and not the table, which would lose its grants and break its views. */
export function swapStatements(sql: TableSql, step: Swap, now: number): string[] {
  const { dialect, live, target } = sql;
  if (target.hasRows) {
    if (keepsVersions(sql, step)) return addAsVersions(sql, step, now);
    const marking = step.marks ? [addVanishedAsDeleted(sql, step, now)] : [];
    const key = rowKey(sql);
    if (key.length > 0) return [...marking, ...updateInPlace(sql, step, key, now)];
    if (step.sameKey && sql.identity.length > 0) return [...marking, ...replaceInheriting(sql, step, now)];
  }
  const insert = (verb?: string): string =>
    sql.insert(live, freshValues(sql, now), `${dialect.table(step.from)} s`, verb);
  // TRUNCATE would show some Postgres readers an empty table. Inserting first would break a user's unique index.
  return dialect.insertOverwrite ? [insert("INSERT OVERWRITE INTO")] : [`DELETE FROM ${live}`, insert()];
}

/** Gives the temp table the keys that it lacks, marked, so that the swap keeps them as it does any other key. */
function addVanishedAsDeleted(sql: TableSql, { from, blank }: Swap, now: number): string {
  const temp = sql.dialect.table(from);
  const kept = sql.columns.flatMap(({ name }) => (blank.includes(name) ? [] : name));
  const values = { ...sql.copiedValues("t", kept), _deleted_at: `COALESCE(t._deleted_at, ${sql.time(now)})` };
  return sql.insert(temp, values, sql.absentFrom(sql.live, "t", temp));
}

export const keepsVersions = ({ layout }: TableSql, { sameKey }: Swap): boolean =>
  sameKey && layout.write === "historical";

/** The values that a temp table's row `s` gets in the live table. */
export const freshValues = (sql: TableSql, now: number): Values => ({ ...sql.copiedValues("s"), ...sql.loadedAt(now) });

/** The columns that match a row for an update in place: its key or, with none, those that foreign keys refer to. */
export function rowKey({ dialect, layout, target, identity }: TableSql): string[] {
  if (dialect.upsert !== "update-insert") return [];
  const referenced = target.referenced.filter((column) => layout.columns.some(({ name }) => name === column));
  return referenced.length > 0 && (layout.write === "append" || layout.key.length === 0) ? referenced : identity;
}

/** Replaces the live rows `t` in `reach` with the temp table's. A key that each side has once is updated, not deleted. */
export function updateInPlace(
  sql: TableSql,
  { from, sameKey, blank }: Pick<Swap, "from" | "sameKey" | "blank">,
  key: string[],
  now: number,
  reach = "TRUE",
): string[] {
  const { live } = sql;
  const [temp, shared] = [sql.dialect.table(from), sql.name(`${sql.stageName}_shared`)];
  const same = (left: string, right: string): string => sql.sameIdentity(left, right, true, key);
  const sides = `SELECT ${sql.list(key)}, 1 AS _work_side FROM ${live} t WHERE ${reach} UNION ALL SELECT ${sql.list(key)}, 2 FROM ${temp}`;
  const isShared = (alias: string): string => `EXISTS (SELECT 1 FROM ${shared} k WHERE ${same(alias, "k")})`;
  const index = sql.dialect.temporaryIndex?.(shared, sql.list(key));
  const isDeleted = `${reach} AND NOT ${isShared("t")}`;
  // Rows are matched by all the referenced columns together, though these may belong to several foreign keys.
  const mayCascade = key.length > 1 && key.every((column) => sql.target.referenced.includes(column));
  const refusal = mayCascade && sql.dialect.refuseCascade?.({ table: live, isDeleted, incoming: temp, columns: key });
  const fresh = freshValues(sql, now);
  const updates = {
    ...Object.fromEntries(blank.map((column) => [column, "NULL"])),
    ...(sameKey ? withoutOrigin(fresh) : fresh),
    _loaded_at: `CASE WHEN ${sql.isUnchanged()} THEN t._loaded_at ELSE ${sql.time(now)} END`,
  };
  return [
    ...sql.temporaryTable(
      shared,
      `SELECT ${sql.list(key)} FROM (${sides}) sides GROUP BY ${sql.list(key)} HAVING COUNT(*) = 2 AND MIN(_work_side) < MAX(_work_side)`,
    ),
    ...(index ? [index] : []),
    ...(refusal ? [refusal] : []),
    `DELETE FROM ${sql.dialect.target(live)} WHERE ${isDeleted}`,
    `UPDATE ${sql.dialect.target(live)} SET ${sql.assignments(updates)} FROM ${temp} s WHERE ${reach} AND ${same("t", "s")}`,
    sql.insert(live, fresh, `${temp} s WHERE NOT ${isShared("s")}`),
    sql.dropTemporaryTable(shared),
  ];
}

/** Replaces every row. A key that stays keeps its first generation, its load times and the `carried` columns. */
function replaceInheriting(sql: TableSql, { from, carried }: Swap, now: number): string[] {
  const { dialect, live } = sql;
  // A hash keeps the join small, and a collision would only leave `_loaded_at` as it was.
  const digest = (alias: string): string => `HASH(${Object.values(sql.content(alias)).join(", ")})`;
  const inherited = sql.list([...sql.identity, "_first_generation_id", "_first_loaded_at", "_loaded_at", ...carried]);
  // An adopted table may hold a key twice.
  const predecessors =
    `SELECT * FROM (SELECT ${inherited}, ${digest("t")} AS _work_digest, ROW_NUMBER() OVER ` +
    `(PARTITION BY ${sql.list(sql.identity)} ORDER BY _first_loaded_at) AS _work_rank FROM ${live} t) ranked WHERE _work_rank = 1`;
  const values = {
    ...sql.inheritOrigin(freshValues(sql, now), "t", "t._work_rank IS NOT NULL"),
    ...Object.fromEntries(carried.map((column) => [column, `t.${sql.name(column)}`])),
    _loaded_at: `COALESCE(CASE WHEN t._work_digest = ${digest("s")} THEN t._loaded_at END, ${sql.time(now)})`,
  };
  const insert = (table: string, verb?: string): string =>
    sql.insert(live, values, `${dialect.table(from)} s LEFT JOIN ${table} t ON ${sql.sameIdentity("t", "s")}`, verb);
  if (dialect.insertOverwrite) return [insert(`(${predecessors})`, "INSERT OVERWRITE INTO")];
  const saved = sql.name(`${sql.stageName}_origins`);
  return [
    ...sql.temporaryTable(saved, predecessors),
    `DELETE FROM ${live}`,
    insert(saved),
    sql.dropTemporaryTable(saved),
  ];
}

/** The temp table's current rows become the current versions, and the versions that they replace are closed. */
function addAsVersions(sql: TableSql, { from, blank, generation }: Swap, now: number): string[] {
  const { live } = sql;
  const key = sql.list(sql.identity);
  const incoming = `(SELECT * FROM ${sql.dialect.table(from)} WHERE _is_current)`;
  const history =
    `(SELECT ${key}, MIN(_first_generation_id) AS _first_generation_id, MIN(_first_loaded_at) AS _first_loaded_at, ` +
    `MAX(_valid_to) AS _valid_to, COUNT(*) - COUNT(_valid_to) AS _work_open FROM ${live} GROUP BY ${key})`;
  const since = `CASE WHEN t._valid_to > ${sql.time(now)} THEN t._valid_to ELSE ${sql.time(now)} END`;
  const values = {
    ...sql.inheritOrigin(freshValues(sql, now), "t", "t._work_open IS NOT NULL"),
    _extracted_at: since,
    _valid_from: since,
  };
  const blanks = blank.map((column) => `${sql.name(column)} = NULL`).join(", ");
  return [
    ...(blank.length > 0 ? [`UPDATE ${live} SET ${blanks}`] : []),
    `UPDATE ${sql.dialect.target(live)} SET _generation_id = ${generation} FROM ${incoming} s ` +
      `WHERE t._is_current AND ${sql.sameIdentity("t", "s")} AND t._record_hash = s._record_hash`,
    `UPDATE ${live} SET ${closing(sql, now)} WHERE _is_current AND ${sql.olderThan(generation)}`,
    sql.insert(
      live,
      values,
      `${incoming} s LEFT JOIN ${history} t ON ${sql.sameIdentity("t", "s")} WHERE COALESCE(t._work_open, 0) = 0`,
    ),
  ];
}
