import { type Batch, stringifyJson } from "connector/contracts";
import { BookmarkGuard, type DescribedRequest } from "./bookmark-guard.js";
import { foreignCursor } from "./foreign-state.js";

/** Starts the source once for each group of streams. A group that fails does not keep the others from being read. */
export async function* readGroups<Request extends DescribedRequest>(
  requests: Request[],
  log: (message: string) => void,
  read: (group: Request[]) => AsyncIterable<Batch>,
): AsyncGenerator<Batch> {
  const failures: unknown[] = [];
  for (const group of groupByState(requests)) {
    try {
      yield* new BookmarkGuard(group, log).read(read);
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
}

/**
 * A state that cannot be split by stream fits only the streams that were committed with it. So a stream that was added,
 * cleared or left behind since then is in another group.
 */
function groupByState<Request extends DescribedRequest>(requests: Request[]): Request[][] {
  const groups = new Map<string, Request[]>();
  for (const request of requests) {
    const { kind, shared } = foreignCursor(request.state) ?? {};
    const key = kind === "global" ? "null" : stringifyJson(shared ?? null);
    groups.set(key, [...(groups.get(key) ?? []), request]);
  }
  return [...groups.values()];
}
