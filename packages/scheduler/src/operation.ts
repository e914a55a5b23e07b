import { parseArgs } from "node:util";
import type { BackfillOptions, JobOptions, RefreshOptions } from "connector/runner";
import { parseTime } from "connector/time";

/** What a schedule's `run` asks for. */
export type ScheduledOperation = { text: string } & (
  | { command: "sync" }
  | { command: "refresh"; options: Omit<RefreshOptions, keyof JobOptions> }
  | { command: "backfill"; options: Omit<BackfillOptions, keyof JobOptions> }
);

const flag = { type: "boolean" } as const;
const value = { type: "string" } as const;

export function parseOperation(text: string): ScheduledOperation {
  const [command, ...args] = text.trim().split(/\s+/);
  if (command === "sync" && args.length === 0) return { text, command };
  if (command === "refresh") {
    const { values } = parseArgs({ args, options: { retain: flag, remove: flag, keep: value, "allow-shrink": flag } });
    if (values.retain === values.remove) throw new Error("needs either --retain or --remove");
    if (values.keep !== undefined && !(values.retain && /^[1-9]\d*$/.test(values.keep)))
      throw new Error("--keep goes with --retain, and takes a whole number of at least 1");
    const keep = values.keep === undefined ? undefined : Number(values.keep);
    const mode = values.retain ? "retain" : "remove";
    return { text, command, options: { mode, keep, allowShrink: values["allow-shrink"] } };
  }
  if (command === "backfill") {
    const { values } = parseArgs({ args, options: { since: value, until: value, remove: flag, "allow-shrink": flag } });
    const { since, until, remove } = values;
    if (since === undefined) throw new Error("needs --since, as in: backfill --since 30d");
    const now = Date.now();
    if (parseTime(since, now) >= parseTime(until ?? "0", now))
      throw new Error("--since must be before the range's end");
    return { text, command, options: { since, until, remove, allowShrink: values["allow-shrink"] } };
  }
  throw new Error("must be sync, or a refresh or backfill with its flags, such as: backfill --since 30d");
}
