import type { Batch } from "connector/contracts";
import { BookmarkGuard, type DescribedRequest } from "./bookmark-guard.js";
import { runsOf } from "./foreign-state.js";

/** Reads each run in turn. One that fails does not keep the others from being read. */
export async function* readRuns<Request extends DescribedRequest>(
  requests: Request[],
  log: (message: string) => void,
  read: (run: Request[]) => AsyncIterable<Batch>,
): AsyncGenerator<Batch> {
  const failures: unknown[] = [];
  for (const run of runsOf(requests)) {
    try {
      yield* new BookmarkGuard(run, log).read(read);
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
}
