import type { Ledger } from "./ledger.js";
import { isSync } from "./stored-command.js";

/** A little over 13 months, so that a month can be compared with the same one a year before. */
const RETENTION = 400 * 86_400_000;
/**
 * The retention counts back from the oldest of these runs, so that a long pause or a wrong clock erases nothing recent.
 */
const ALWAYS_KEPT = 200;
const MONTHS_KEPT = 24;
/** Few enough not to lock the ledger for long. Each run adds only one job, so a backlog still shrinks. */
const MOST_JOBS_AT_ONCE = 100;

/** Forgets a connection's old jobs, and old request counts. */
export function pruneJobs(ledger: Ledger, connection: string): void {
  ledger.exclusively(() => {
    const [oldestKept] = ledger.all<{ startedAt: string }>(
      `SELECT startedAt FROM jobs WHERE connection = ? ORDER BY startedAt DESC LIMIT 1 OFFSET ${ALWAYS_KEPT - 1}`,
      connection,
    );
    if (!oldestKept) return;
    const before = cutOff(Date.parse(oldestKept.startedAt), Date.now());
    for (const { id } of unneededJobs(ledger, connection, new Date(before).toISOString())) {
      ledger.run("DELETE FROM attempts WHERE job = ?", id);
      ledger.run("DELETE FROM jobs WHERE id = ?", id);
    }
    ledger.run("DELETE FROM recent_requests WHERE sentAt < ?", before);
    ledger.run(
      `DELETE FROM monthly_requests WHERE month NOT IN
       (SELECT DISTINCT month FROM monthly_requests ORDER BY month DESC LIMIT ${MONTHS_KEPT})`,
    );
  });
}

/** Keeps each stream's last sync of each status, however old, since health and transformations depend on it. */
function unneededJobs(ledger: Ledger, connection: string, before: string): { id: string }[] {
  return ledger.all(
    `SELECT id FROM jobs j WHERE connection = @connection AND startedAt < @before
     AND (NOT ${isSync("j")} OR NOT EXISTS (
       SELECT 1 FROM attempts a INDEXED BY attempts_by_job WHERE a.job = j.id AND NOT EXISTS (
         SELECT 1 FROM attempts later CROSS JOIN jobs its ON its.id = later.job
         WHERE later.connection = a.connection AND later.stream = a.stream AND later.status = a.status
         AND later.startedAt > a.startedAt AND ${isSync("its")})))
     -- Transformations count jobs by rowid, and SQLite would use the highest again.
     AND rowid < (SELECT MAX(rowid) FROM jobs)
     ORDER BY startedAt LIMIT ${MOST_JOBS_AT_ONCE}`,
    { connection, before },
  );
}

/** Forgets the old ticks and alerts of a schedule or transformation. */
export function pruneTicks(ledger: Ledger, name: string, now: number): void {
  const [oldestKept] = ledger.all<{ at: number }>(
    `SELECT at FROM ticks WHERE name = ? ORDER BY at DESC LIMIT 1 OFFSET ${ALWAYS_KEPT - 1}`,
    name,
  );
  if (!oldestKept) return;
  const old = { name, before: cutOff(oldestKept.at, now) };
  // The last run that ended is kept, since it records which upstream runs a transformation has seen.
  ledger.run(
    `DELETE FROM ticks WHERE name = @name AND at < @before AND status <> 'running' AND at IS NOT
     (SELECT at FROM ticks WHERE name = @name AND status IN ('succeeded', 'failed') ORDER BY at DESC LIMIT 1)`,
    old,
  );
  ledger.run("DELETE FROM alerts WHERE name = @name AND at < @before", old);
}

function cutOff(oldestKept: number, now: number): number {
  return Math.min(oldestKept, now) - RETENTION;
}
