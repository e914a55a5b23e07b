import { ConfigError } from "connector/contracts";
import { assertWorthStarting, commandOf } from "../lifecycle/index.js";
import { unfinished } from "../run/attempt.js";
import type { JobOptions } from "../run/job.js";
import type { JobResult } from "../run/results.js";
import { runJob } from "../run/run-job.js";
import { storeIntents } from "../run/store-intents.js";

export interface RefreshOptions extends JobOptions {
  /** Left out: resume whichever refresh is unfinished. */
  mode?: "retain" | "remove";
  /** With `retain`: keep only this many completed generations. */
  keep?: number;
  /** With `remove`: stop before the swap, so that `diff` can show what it would do. */
  hold?: boolean;
  /** Catches up and finishes a refresh that is held, or that the guard stopped. */
  publish?: boolean;
  allowShrink?: boolean;
}

const NOTHING_TO_RESUME =
  "No refresh is unfinished. To start one, choose a mode: --retain rereads history and keeps the rows that the source no longer has; " +
  "--remove rereads history and then replaces the table's rows";

const NOTHING_TO_PUBLISH = "No refresh is held. To start one, run `connector refresh --remove --hold`";

/** Rereads history into a new generation, or resumes doing so. */
export async function refresh(options: RefreshOptions): Promise<JobResult> {
  const { mode, keep, hold, publish, allowShrink } = options;
  if (hold && mode !== "remove") throw new ConfigError("--hold goes with --remove");
  if (publish && mode) throw new ConfigError("--publish finishes the refresh that is held, and takes no mode");
  if (keep !== undefined && mode !== "retain") throw new ConfigError("--keep goes with --retain");
  if (keep !== undefined && !(Number.isInteger(keep) && keep >= 1))
    throw new ConfigError("--keep takes a whole number of generations, at least 1");
  const aim = mode && { mode, keep, isHeld: hold || undefined };
  return runJob(options, {
    command: aim ? commandOf(aim) : publish ? "refresh --publish" : "refresh",
    allowShrink,
    goalOf: () => ({ kind: "refresh", aim, publishes: publish, isNamed: Boolean(options.streams?.length) }),
    async prepare(job, tasks) {
      if (!aim && tasks.every((task) => task.result?.status === "skipped"))
        throw new ConfigError(publish ? NOTHING_TO_PUBLISH : NOTHING_TO_RESUME);
      assertWorthStarting(tasks, unfinished(tasks));
      await storeIntents(job, tasks);
    },
  });
}
