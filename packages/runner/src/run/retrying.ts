import { setTimeout as sleep } from "node:timers/promises";
import { ConnectorError, describeError, failureKind } from "connector/contracts";
import { formatDuration } from "connector/time";
import type { Connection } from "../connection.js";
import { Conflict } from "../tables/commit.js";

export interface RetryHooks {
  /** Names the work in log lines. */
  label?: string;
  /** A count that grows when a try makes real headway. */
  progress?(): number;
  onRetry?(error: unknown): void;
}

const BACKOFF_FACTOR = 3;
const LONGEST_BACKOFF = 30 * 60_000;
const MOST_CONFLICTS = 25;
// For a source that makes up new records at every try, which nothing can tell from headway.
const MOST_TRIES = 10_000;

/** Tries until `work` succeeds. Only failures in a row without progress are counted, and only they wait. */
export async function retrying<Result>(
  connection: Connection,
  work: () => Promise<Result>,
  hooks: RetryHooks = {},
): Promise<Result> {
  const { attempts, backoff } = connection.settings.retry;
  const { signal } = connection;
  const stopped = (): Error =>
    new ConnectorError("fatal", "stopped on request. What was committed is kept, and running it again resumes");
  let [failures, conflicts] = [0, 0];
  for (let tries = 1; !signal.aborted; tries++) {
    const before = hooks.progress?.();
    try {
      return await work();
    } catch (error) {
      if (signal.aborted) break;
      if (failureKind(error) !== "transient" || tries >= MOST_TRIES) throw error;
      let wait = 0;
      if (hooks.progress?.() !== before) {
        [failures, conflicts] = [0, 0];
      } else if (error instanceof Conflict) {
        if (++conflicts >= MOST_CONFLICTS)
          throw new ConnectorError(
            "busy",
            "another run keeps committing to this table. Try again when it has finished",
          );
        // Two runs in step would otherwise go on colliding.
        wait = Math.random() * 10 * conflicts;
      } else {
        if (++failures >= attempts) throw error;
        wait = Math.min(backoff * BACKOFF_FACTOR ** (failures - 1), LONGEST_BACKOFF);
      }
      hooks.onRetry?.(error);
      connection.log(
        `${describeError(error)}; trying again${wait >= 1000 ? ` in ${formatDuration(wait)}` : ""}`,
        hooks.label,
      );
      await sleep(wait, undefined, { signal }).catch(() => {});
    }
  }
  throw stopped();
}
