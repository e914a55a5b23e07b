import { ConfigError, type TimeRange } from "connector/contracts";
import { parseTime } from "connector/time";
import { backfillRange, requiredBounds } from "../backfill-range.js";
import type { Aim } from "../lifecycle/intents.js";
import type { JobOptions } from "../run/job.js";
import type { JobResult } from "../run/results.js";
import type { Task } from "../run/task.js";
import { reread } from "./refresh.js";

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
  const aimAt = (range: TimeRange): Aim => ({ mode: "backfill", backfill: { range, asTyped, remove } });
  const rangeOf = ({ plan }: Task): TimeRange => backfillRange(plan, range, remove, now);
  const objection = (task: Task): string | undefined => {
    const { plan } = task;
    if (plan.strategy === "full_refresh") return "every sync rereads all of this stream";
    if (plan.cursorKind !== "window") return "this stream cannot be read by range of time; use `connector refresh`";
    if (plan.write === "append" && !remove)
      throw new ConfigError(
        `${plan.stream} appends, so a backfill would double its rows. Add --remove to replace them`,
      );
    if (plan.write === "historical" && remove)
      throw new ConfigError(`${plan.stream} is historical and never loses versions, so leave out --remove`);
    if (remove) requiredBounds(plan, range);
    const [from, to] = rangeOf(task);
    return from < to ? undefined : "the range lies before the stream's start, or in a day that has not ended";
  };
  return reread(options, aimAt(range), objection, (task) => aimAt(rangeOf(task)));
}
