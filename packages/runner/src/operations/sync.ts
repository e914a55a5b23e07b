import { ConfigError, ConnectorError } from "connector/contracts";
import { parseTime } from "connector/time";
import { beginIntent, canContinue, lacksColumns } from "../lifecycle/intents.js";
import type { Job, JobOptions, Operation } from "../run/job.js";
import type { JobResult } from "../run/results.js";
import { runJob } from "../run/run-job.js";
import type { Task } from "../run/task.js";

export interface SyncOptions extends JobOptions {
  /** Acts as if it were this past time: an ISO date or instant, or an age such as `2h`. */
  asOf?: string;
  /** Accepts a read that the shrink guard would stop. */
  allowShrink?: boolean;
}

/** Brings streams up to date. */
export async function sync(options: SyncOptions): Promise<JobResult> {
  return runJob(options, syncOperation(options));
}

export function syncOperation(options: SyncOptions): Operation {
  const now = Date.now();
  const asOf = options.asOf === undefined ? undefined : parseTime(options.asOf, now);
  if (asOf !== undefined && asOf > now)
    throw new ConfigError(`--as-of ${options.asOf} is in the future, and a cursor there would skip records`);
  return {
    command: "sync",
    asOf,
    allowShrink: options.allowShrink,
    lane: (plan) => (plan.strategy === "full_refresh" ? "refresh" : "live"),
    direct,
  };
}

function direct(job: Job, task: Task): void {
  const { plan, table } = task;
  const { intent, live } = table.state;
  if (live.synced?.job === job.id) {
    task.end("succeeded");
    return;
  }
  if (plan.strategy === "full_refresh") {
    // One that an earlier run read to the end, but did not publish, is stale by now.
    const isResumable = intent?.mode === "full_refresh" && !intent.complete;
    const canResume = intent && canContinue(task, intent) && !lacksColumns(task) && (task.pursuesIntent || isResumable);
    if (canResume) task.pursuesIntent = true;
    else beginIntent(job, task, { mode: "full_refresh" });
  } else if (intent?.mode === "retain" && plan.write === "append" && plan.cursorKind !== "window") {
    throw busy("append the same records");
  } else if (intent && plan.deleteMarker && plan.cursorKind === "opaque") {
    throw busy("release changes from the source's log that the refresh has yet to read");
  }
}

function busy(harm: string): ConnectorError {
  return new ConnectorError(
    "busy",
    `a refresh is unfinished, and a sync beside it would ${harm}. Finish it with \`connector refresh\``,
  );
}
