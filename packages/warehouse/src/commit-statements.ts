import type { Commit, Step } from "connector/contracts";
import type { FullDialect } from "./defaults.js";
import type { Statement } from "./driver.js";
import { eraseStatements } from "./erase.js";
import { absorbStatements, capTimesStatement, dropGenerationsStatement, replaceRangeStatements } from "./publish.js";
import { loadStatements, type StagedAhead } from "./staging.js";
import { type CommitStatement, compareAndSwap, storeIfEmpty } from "./state-table.js";
import { swapStatements } from "./swap.js";
import { TableSql } from "./table-sql.js";
import { closeUnseenStatement } from "./versions.js";
import { keepStatements, restoreStatements } from "./waiting.js";

// A commit of more tables than this uses the dialect's `reusedTables`, to save locks.
const FEW_TABLES = 50;

/** What runs between BEGIN and COMMIT. Lazy, so that `_loaded_at` is taken once the state rows are locked. */
export function* commitStatements(
  dialect: FullDialect,
  { jobId, changes }: Commit,
  ahead: StagedAhead = new Map(),
): Generator<CommitStatement> {
  // Writers that lock rows in one order cannot deadlock.
  const ordered = changes.toSorted((a, b) => (a.table.name < b.table.name ? -1 : 1));
  for (const change of ordered) yield compareAndSwap(dialect, change);
  const now = Date.now();
  const job = `'${jobId.replace(/[^\w-]/g, "")}'`;
  for (const { table, steps, ifEmpty } of ordered) {
    const sql = new TableSql(dialect, table, changes.length > FEW_TABLES ? dialect.reusedTables : undefined);
    for (const step of steps) {
      for (const statement of stepStatements(sql, step, job, now, ahead)) {
        yield typeof statement === "string" ? { sql: statement } : statement;
      }
    }
    if (ifEmpty) yield storeIfEmpty(dialect, table.name, ifEmpty);
  }
}

function stepStatements(
  sql: TableSql,
  step: Step,
  job: string,
  now: number,
  ahead: StagedAhead,
): (Statement | string)[] {
  switch (step.kind) {
    case "load":
      return loadStatements(sql, step, { generation: step.generation, job, now }, ahead);
    case "swap":
      return [...keepStatements(sql, step), ...swapStatements(sql, step, now)];
    case "replace-range":
      return [...keepStatements(sql, step), ...replaceRangeStatements(sql, step, now)];
    case "absorb":
      return absorbStatements(sql, step.from, now);
    case "drop-generations":
      return [...keepStatements(sql, step), dropGenerationsStatement(sql, step.below, now)];
    case "close-unseen":
      return [closeUnseenStatement(sql, step, now)];
    case "cap-times":
      return [capTimesStatement(sql, step.at)];
    case "restore":
      return restoreStatements(sql, step, now);
    case "erase":
      return eraseStatements(sql, step);
    case "clear":
      return [`DELETE FROM ${sql.live}`];
  }
}
