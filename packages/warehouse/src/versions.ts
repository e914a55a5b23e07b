import type { Step } from "connector/contracts";
import type { Statement } from "./driver.js";
import { type LoadStep, tallyStatement } from "./merge.js";
import type { Stamp, TableSql } from "./table-sql.js";
import { VersionOrder } from "./version-order.js";

export type CloseUnseen = Extract<Step, { kind: "close-unseen" }>;

/**
 * Adds the staged rows to a slowly changing dimension (type 2). New versions go in first, those of known keys marked by
 * a null `_is_current`, and one UPDATE then closes what they replace. A current row's `_extracted_at` is when it
 * was last read.
 */
export function versionStatements(sql: TableSql, { into, load }: LoadStep, stamp: Stamp): (Statement | string)[] {
  const order = new VersionOrder(sql, stamp.now);
  const table = sql.dialect.table(into);
  const key = sql.list(sql.identity);
  const same = (left: string, right: string): string => sql.sameIdentity(left, right, load.hasNullKeys);
  const deciding = [...new Set([...sql.identity, ...order.columns])];
  const oldestFirst = `PARTITION BY ${key} ORDER BY ${order.winnerFirst("x", true)}`;
  const stagedVersions = `${table} v JOIN (SELECT DISTINCT ${key} FROM ${sql.staged}) k ON ${same("v", "k")}`;
  // Only the columns that decide the order are sorted, and the rest are joined afterwards.
  const narrow = order.withEras(
    `(SELECT ${sql.list(deciding)}, _record_hash, _extracted_at, _deleted, _seq FROM ${sql.staged})`,
  );

  const latestVersions =
    `(SELECT * FROM (SELECT ${sql.list(deciding, "v")}, v._record_hash, v._valid_to, ` +
    "v._extracted_at, v._generation_id, v._first_generation_id, v._first_loaded_at, " +
    `ROW_NUMBER() OVER (PARTITION BY ${sql.list(sql.identity, "v")} ORDER BY v._valid_to DESC NULLS FIRST, v._extracted_at DESC) AS _work_rank ` +
    `FROM ${stagedVersions} WHERE v._is_current IS NOT NULL) ranked WHERE _work_rank = 1)`;

  // Copies of a record that nothing but their extraction tells apart count as one.
  const distinctRows =
    `(SELECT * FROM (SELECT x.*, ROW_NUMBER() OVER (PARTITION BY ${sql.list(deciding)} ` +
    `ORDER BY _extracted_at DESC, _seq DESC) AS _work_rank FROM ${narrow} x) ranked WHERE _work_rank = 1)`;

  // A Retain overrules the stored cursor, except with a version that the table has had: a source may list them all.
  const isOlder = sql.olderThan(stamp.generation, "t");
  const knownVersions = `(SELECT DISTINCT v._record_hash AS _work_known FROM ${stagedVersions} WHERE ${sql.olderThan(stamp.generation, "v")})`;
  const compared = order.isEmpty
    ? `${distinctRows} s LEFT JOIN ${latestVersions} t ON ${same("t", "s")}`
    : `${distinctRows} s LEFT JOIN ${latestVersions} t ON ${same("t", "s")} LEFT JOIN ${knownVersions} h ON h._work_known = s._record_hash`;
  const loses = (isReread: string): string =>
    order.storedWins({ supersedes: "s._work_era > 0", isReread, onTie: "FALSE" });
  const isLost = loses(`(${isOlder} AND h._work_known IS NULL)`);
  const seenLater = order.isLater("COALESCE(t._valid_to, t._extracted_at)");
  const sightings =
    "(SELECT s.*, t._work_rank IS NOT NULL AS _work_matched, t._first_generation_id, t._first_loaded_at, " +
    "CASE WHEN t._valid_to IS NULL THEN t._record_hash END AS _work_current_hash, " +
    "CASE WHEN s._deleted IS NULL THEN s._record_hash ELSE '' END AS _work_content " +
    `FROM ${compared} WHERE t._work_rank IS NULL OR NOT (${seenLater} OR ${isLost}))`;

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
    `(SELECT * FROM (SELECT ${sql.list(deciding)}, _deleted, _work_era, ` +
    `MAX(_extracted_at) OVER (PARTITION BY ${key}) AS _extracted_at, ` +
    `ROW_NUMBER() OVER (PARTITION BY ${key} ORDER BY ${order.winnerFirst("x")}) AS _work_rank FROM ${narrow} x) ranked WHERE _work_rank = 1)`;
  const replacements =
    `(SELECT ${sql.list(sql.identity, "v")}, MIN(v._valid_from) AS _work_replaced_at FROM ${stagedVersions} ` +
    `WHERE v._is_current IS NULL AND v._valid_from IS NOT NULL GROUP BY ${sql.list(sql.identity, "v")})`;
  const deleted = `s._deleted IS NOT NULL AND NOT (${seenLater} OR ${loses(isOlder)})`;
  const closesAt = `CASE WHEN t._is_current THEN COALESCE(s._work_replaced_at, CASE WHEN ${deleted} THEN s._extracted_at END) ELSE t._valid_to END`;
  const staysOpen = `(${closesAt}) IS NULL`;
  const updates = {
    _valid_to: closesAt,
    _is_current: staysOpen,
    _extracted_at: `CASE WHEN ${staysOpen} AND NOT ${order.isLater()} THEN s._extracted_at ELSE t._extracted_at END`,
    _generation_id: `CASE WHEN ${staysOpen} THEN ${stamp.generation} ELSE t._generation_id END`,
    _loaded_at: `CASE WHEN ${staysOpen} THEN t._loaded_at ELSE ${sql.time(stamp.now)} END`,
  };
  const changesRow =
    `t._is_current IS NULL OR NOT ${staysOpen} OR ` +
    `t._generation_id IS DISTINCT FROM ${stamp.generation} OR t._extracted_at IS DISTINCT FROM s._extracted_at`;

  const current = `${lastStaged} s JOIN ${table} t ON ${same("t", "s")} AND t._is_current`;
  return [
    ...(order.isEmpty && !load.hasDeletes ? [] : [tallyStatement(sql, current, loses(isOlder), deleted)]),
    sql.insert(table, values, `${sql.staged} s JOIN ${versions} n ON n._seq = s._seq WHERE s._deleted IS NULL`),
    `UPDATE ${sql.dialect.target(table)} SET ${sql.assignments(updates)} ` +
      `FROM (SELECT l.*, r._work_replaced_at FROM ${lastStaged} l LEFT JOIN ${replacements} r ON ${same("r", "l")}) s ` +
      `WHERE ${same("t", "s")} AND COALESCE(t._is_current, t._valid_from IS NOT NULL) AND (${changesRow})`,
  ];
}

/** Whether a full read did not see a current version. */
export function isUnseen(sql: TableSql, { seen }: CloseUnseen): string {
  return "since" in seen ? `_extracted_at < ${sql.time(seen.since)}` : sql.olderThan(seen.generation);
}

/** The assignments that close a current version. */
export function closing(sql: TableSql, now: number): string {
  return `_valid_to = GREATEST(_extracted_at, ${sql.time(now)}), _is_current = FALSE, _loaded_at = ${sql.time(now)}`;
}

export function closeUnseenStatement(sql: TableSql, step: CloseUnseen, now: number): string {
  return `UPDATE ${sql.live} SET ${closing(sql, now)} WHERE _is_current AND ${isUnseen(sql, step)}`;
}
