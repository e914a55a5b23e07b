import type { Step } from "connector/core";
import type { Stamp, TableSql } from "./table-sql.js";

/**
 * Adds the staged rows to a slowly changing dimension (type 2). New versions go in first, those of known keys marked by
 * a null `_is_current`, and one UPDATE then closes what they replace. A current row's `_extracted_at` is its last
 * sighting.
 */
export function versionStatements(sql: TableSql, stamp: Stamp, hasNullKeys: boolean): string[] {
  const key = sql.list(sql.identity);
  const same = (left: string, right: string): string => sql.sameIdentity(left, right, hasNullKeys);
  const orderColumns = sql.layout.order.map(({ name }) => name);
  const deciding = [...new Set([...sql.identity, ...orderColumns])];
  const oldestFirst = `PARTITION BY ${key} ORDER BY ${sql.winnerFirst(true)}`;
  const stagedVersions = `${sql.live} v JOIN (SELECT DISTINCT ${key} FROM ${sql.staged}) k ON ${same("v", "k")}`;

  const latestVersions =
    `(SELECT * FROM (SELECT ${sql.list(deciding, "v")}, v._record_hash, v._valid_to, ` +
    "v._extracted_at, v._first_generation_id, v._first_loaded_at, " +
    `ROW_NUMBER() OVER (PARTITION BY ${sql.list(sql.identity, "v")} ORDER BY v._valid_to DESC NULLS FIRST, v._extracted_at DESC) AS _work_rank ` +
    `FROM ${stagedVersions} WHERE v._is_current IS NOT NULL) ranked WHERE _work_rank = 1)`;

  // Copies of a record that nothing but their extraction tells apart count as one. Only narrow rows are sorted.
  const distinctRows =
    `(SELECT * FROM (SELECT ${sql.list(deciding)}, _record_hash, _extracted_at, _deleted, _seq, ` +
    `ROW_NUMBER() OVER (PARTITION BY ${sql.list(deciding)} ` +
    `ORDER BY _extracted_at DESC, _seq DESC) AS _work_rank FROM ${sql.staged} x) ranked WHERE _work_rank = 1)`;

  const seenLater = "COALESCE(t._valid_to, t._extracted_at) > s._extracted_at";
  const sightings =
    "(SELECT s.*, t._work_rank IS NOT NULL AS _work_matched, t._first_generation_id, t._first_loaded_at, " +
    "CASE WHEN t._valid_to IS NULL THEN t._record_hash END AS _work_current_hash, " +
    "CASE WHEN s._deleted IS NULL THEN s._record_hash ELSE '' END AS _work_content " +
    `FROM ${distinctRows} s LEFT JOIN ${latestVersions} t ON ${same("t", "s")} ` +
    `WHERE t._work_rank IS NULL OR NOT (${seenLater} OR ${sql.storedWins("FALSE")}))`;

  // The running maximum keeps ranges in order when a source sends its newest version first.
  const changes =
    `(SELECT * FROM (SELECT x.*, COALESCE(LAG(_work_content) OVER (${oldestFirst}), _work_current_hash, '') AS _work_content_before, ` +
    `MAX(_extracted_at) OVER (${oldestFirst} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _valid_from FROM ${sightings} x) compared ` +
    "WHERE _work_content <> _work_content_before)";
  const versions = `(SELECT x.*, LEAD(_valid_from) OVER (${oldestFirst}) AS _valid_to FROM ${changes} x)`;
  const values = {
    ...sql.inheritOrigin(sql.stagedValues(stamp), "n", "n._work_matched"),
    _extracted_at: "n._valid_from",
    _valid_from: "n._valid_from",
    _valid_to: "n._valid_to",
    _is_current: "CASE WHEN NOT n._work_matched THEN n._valid_to IS NULL END",
  };

  const lastStaged =
    `(SELECT * FROM (SELECT ${sql.list(deciding)}, _deleted, ` +
    `MAX(_extracted_at) OVER (PARTITION BY ${key}) AS _extracted_at, ` +
    `ROW_NUMBER() OVER (PARTITION BY ${key} ORDER BY ${sql.winnerFirst()}) AS _work_rank FROM ${sql.staged}) ranked WHERE _work_rank = 1)`;
  const replacements =
    `(SELECT ${sql.list(sql.identity, "v")}, MIN(v._valid_from) AS _work_replaced_at FROM ${stagedVersions} ` +
    `WHERE v._is_current IS NULL AND v._valid_from IS NOT NULL GROUP BY ${sql.list(sql.identity, "v")})`;
  const deleted = `s._deleted IS NOT NULL AND NOT (${seenLater} OR ${sql.storedWins("FALSE")})`;
  const closesAt = `CASE WHEN t._is_current THEN COALESCE(s._work_replaced_at, CASE WHEN ${deleted} THEN s._extracted_at END) ELSE t._valid_to END`;
  const updates = {
    _valid_to: closesAt,
    _is_current: `(${closesAt}) IS NULL`,
    _extracted_at: `CASE WHEN (${closesAt}) IS NULL THEN GREATEST(t._extracted_at, s._extracted_at) ELSE t._extracted_at END`,
    _generation_id: `CASE WHEN (${closesAt}) IS NULL THEN ${stamp.generation} ELSE t._generation_id END`,
    _loaded_at: `CASE WHEN (${closesAt}) IS NULL AND t._generation_id = ${stamp.generation} THEN t._loaded_at ELSE ${stamp.now} END`,
  };
  const changesRow =
    `t._is_current IS NULL OR (${closesAt}) IS NOT NULL OR ` +
    `t._generation_id IS DISTINCT FROM ${stamp.generation} OR COALESCE(t._extracted_at < s._extracted_at, TRUE)`;

  return [
    sql.insert(sql.live, values, `${sql.staged} s JOIN ${versions} n ON n._seq = s._seq WHERE s._deleted IS NULL`),
    `UPDATE ${sql.live} t SET ${sql.assignments(updates)} ` +
      `FROM (SELECT l.*, r._work_replaced_at FROM ${lastStaged} l LEFT JOIN ${replacements} r ON ${same("r", "l")}) s ` +
      `WHERE ${same("t", "s")} AND COALESCE(t._is_current, t._valid_from IS NOT NULL) AND (${changesRow})`,
  ];
}

export function closeUnseenStatement(
  sql: TableSql,
  { seen }: Extract<Step, { kind: "close-unseen" }>,
  now: string,
): string {
  const unseen = "since" in seen ? `_extracted_at < ${sql.time(seen.since)}` : sql.olderThan(seen.generation);
  return `UPDATE ${sql.live} SET _valid_to = GREATEST(_extracted_at, ${now}), _is_current = FALSE, _loaded_at = ${now} WHERE _is_current AND ${unseen}`;
}
