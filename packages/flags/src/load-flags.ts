import { Command, Option } from "commander";
import type { BackfillOptions, JobOptions, RefreshOptions } from "connector/runner";
import { positiveNumber } from "./values.js";

export interface RefreshFlags {
  retain?: true;
  remove?: true;
  keep?: number;
  hold?: true;
  publish?: true;
  allowShrink?: true;
}

export type BackfillFlags = Omit<BackfillOptions, keyof JobOptions>;

export const ALLOW_SHRINK = ["--allow-shrink", "go ahead even if that removes over half of the rows"] as const;

export function withRefreshFlags(command: Command): Command {
  const retain = "keep earlier rows: those that the source no longer has stay in their old generation";
  const keep = "with --retain: keep only the last n completed generations";
  return command
    .addOption(new Option("--retain", retain).conflicts("remove"))
    .addOption(new Option("--keep <n>", keep).argParser(positiveNumber).conflicts("remove"))
    .option("--remove", "load beside the live table, then replace its rows in one transaction")
    .option("--hold", "with --remove: stop before replacing them, so that `connector diff` can show what would change")
    .addOption(
      new Option("--publish", "catch up, and finish a refresh that is held").conflicts([
        "retain",
        "remove",
        "keep",
        "hold",
      ]),
    )
    .option(...ALLOW_SHRINK);
}

export function refreshOptions({
  retain,
  remove,
  keep,
  hold,
  publish,
  allowShrink,
}: RefreshFlags): Omit<RefreshOptions, keyof JobOptions> {
  return { mode: retain ? "retain" : remove && "remove", keep, hold, publish, allowShrink };
}

export function withBackfillFlags(command: Command): Command {
  return command
    .requiredOption("--since <time>", "the start of the range")
    .option("--until <time>", "its end, which is left out (default: now)")
    .option("--remove", "replace the range's rows, instead of merging into them")
    .option(...ALLOW_SHRINK);
}

/** For flags that come from a configuration. A mistake is thrown, and nothing is printed. */
export function parseFlags<Flags>(withFlags: (command: Command) => Command, args: string[]): Flags {
  return withFlags(new Command())
    .helpOption(false)
    .configureOutput({ outputError() {} })
    .exitOverride(({ message }) => {
      throw new Error(message.replace("error: ", "").replaceAll("\n", " "));
    })
    .parse(args, { from: "user" })
    .opts() as Flags;
}
