import type { TimeRange } from "connector/contracts";
import type { RunAttempt } from "./runs.js";

/** What a stream's windows add up to. Each list is oldest first. */
export interface WindowCoverage {
  /** The windows of syncs. */
  windows: TimeRange[];
  /** Read by more than one sync. */
  overlaps: TimeRange[];
  /** The windows of refreshes and backfills. */
  rereads: TimeRange[];
  /** Stretches that some run read. There is more than one if something between them went unread. */
  covered: TimeRange[];
}

/** Undefined if no window was committed. */
export function coverageOf(attempts: RunAttempt[]): WindowCoverage | undefined {
  const rangesOf = (isSync: boolean): TimeRange[] =>
    attempts.flatMap(({ run, attempt: { windowFrom, windowTo } }): TimeRange[] =>
      windowFrom && windowTo && run.isSync === isSync ? [[Date.parse(windowFrom), Date.parse(windowTo)]] : [],
    );
  const [windows, rereads] = [rangesOf(true), rangesOf(false)];
  const { covered } = join([...windows, ...rereads]);
  return covered.length > 0 ? { windows, overlaps: join(windows).overlaps, rereads, covered } : undefined;
}

function join(ranges: TimeRange[]): Pick<WindowCoverage, "covered" | "overlaps"> {
  const covered: TimeRange[] = [];
  const overlaps: TimeRange[] = [];
  for (const [from, to] of ranges.toSorted((a, b) => a[0] - b[0])) {
    const last = covered.at(-1);
    if (last && from < last[1]) overlaps.push([from, Math.min(to, last[1])]);
    if (last && from <= last[1]) covered[covered.length - 1] = [last[0], Math.max(to, last[1])];
    else covered.push([from, to]);
  }
  return { covered, overlaps };
}
