import { ConfigError } from "connector/contracts";
import { parseTime } from "connector/time";
import type { JobOptions } from "../run/job.js";
import type { JobResult } from "../run/results.js";
import { runJob } from "../run/run-job.js";

export interface SyncOptions extends JobOptions {
  /** Acts as if it were this past time: an ISO date or instant, or an age such as `2h`. */
  asOf?: string;
  /** Accepts a read that the shrink guard would stop. */
  allowShrink?: boolean;
}

/** Brings streams up to date. */
export async function sync(options: SyncOptions): Promise<JobResult> {
  const { asOf, allowShrink } = options;
  return runJob(options, { command: "sync", asOf: pastTime(asOf), allowShrink, goalOf: () => ({ kind: "sync" }) });
}

export function pastTime(asOf: string | undefined): number | undefined {
  if (asOf === undefined) return undefined;
  const now = Date.now();
  const time = parseTime(asOf, now);
  if (time > now) throw new ConfigError(`--as-of ${asOf} is in the future, and a cursor there would skip records`);
  return time;
}
