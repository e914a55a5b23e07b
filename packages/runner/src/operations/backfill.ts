import { ConfigError, type TimeRange } from "connector/contracts";
import { parseTime } from "connector/time";
import { commandOf } from "../lifecycle/index.js";
import type { JobOptions } from "../run/job.js";
import type { JobResult } from "../run/results.js";
import { runJob } from "../run/run-job.js";
import { storeIntents } from "../run/store-intents.js";

export interface BackfillOptions extends JobOptions {
  /** An ISO date or instant, or an age such as `30d`. `since` is included and `until`, by default now, is not. */
  since: string;
  until?: string;
  /** Replaces the range's rows, instead of merging into them. */
  remove?: boolean;
  allowShrink?: boolean;
}

/** Rereads one range of time, leaving cursor and generation alone. */
export async function backfill(options: BackfillOptions): Promise<JobResult> {
  const { since, until, remove = false } = options;
  const now = Date.now();
  const toSecond = (time: number): number => Math.floor(Math.min(time, now) / 1000) * 1000;
  const range: TimeRange = [
    toSecond(parseTime(since, now)),
    toSecond(until === undefined ? now : parseTime(until, now)),
  ];
  if (range[0] >= range[1])
    throw new ConfigError(
      `--since ${since} must be earlier than ${until === undefined ? "now" : `--until ${until}, and than now`}`,
    );
  const asTyped = `--since ${since}${until === undefined ? "" : ` --until ${until}`}`;
  const asked = { range, asTyped, remove };
  return runJob(options, {
    command: commandOf({ mode: "backfill", backfill: asked }),
    allowShrink: options.allowShrink,
    goalOf: () => ({ kind: "backfill", ...asked, askedAt: now, isNamed: Boolean(options.streams?.length) }),
    prepare: storeIntents,
  });
}
