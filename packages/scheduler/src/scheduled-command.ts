import { type BackfillFlags, parseFlags, refreshOptions, withBackfillFlags, withRefreshFlags } from "connector/flags";
import { parseTime } from "connector/time";

/** A schedule's `run`. `text` is as it was written. */
export type ScheduledCommand = { text: string } & (
  | { command: "sync"; options?: undefined }
  | { command: "refresh"; options: ReturnType<typeof refreshOptions> }
  | { command: "backfill"; options: BackfillFlags }
);

export function parseScheduledCommand(text: string): ScheduledCommand {
  const [command, ...args] = text.trim().split(/\s+/);
  if (command === "sync" && args.length === 0) return { text, command };
  if (command === "refresh") {
    const options = refreshOptions(parseFlags(withRefreshFlags, args));
    // With no mode, a refresh only resumes one that is unfinished.
    if (!options.mode) throw new Error("needs either --retain or --remove");
    return { text, command, options };
  }
  if (command === "backfill") {
    const options = parseFlags<BackfillFlags>(withBackfillFlags, args);
    const now = Date.now();
    if (parseTime(options.since, now) >= parseTime(options.until ?? "0", now))
      throw new Error("--since must be before the range's end");
    return { text, command, options };
  }
  throw new Error("must be sync, or a refresh or backfill with its flags, such as: backfill --since 30d");
}
