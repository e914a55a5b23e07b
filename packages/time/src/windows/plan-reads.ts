import type { StreamRequest, TimeRange, WindowRules } from "connector/contracts";
import { SECOND } from "../time.js";
import { type Coverage, CoverageMap } from "./coverage.js";
import { gridOf } from "./grid.js";
import { addRange, gaps, within } from "./ranges.js";

/** One range to read for some partitions. */
export interface PlannedRead {
  /** `changes`: old records that changed. `new`: the regular window. `history`: what is missing or is being reread. */
  purpose: "changes" | "new" | "history";
  partitions: string[];
  range: TimeRange;
  changed?: TimeRange;
}

/** When a read takes place, with its margins. */
type Timing = Pick<StreamRequest, "now" | "overlap" | "buffer" | "readBuffer">;

/** The bounds of one read, from the cursor's rules and the read's timing. */
export interface Limits {
  start: number;
  /** The end of what may count as covered. */
  end: number;
  /** The end of what is read: later than `end` when the buffer is read too. */
  readUntil: number;
  /** Where the overlap before a time begins. */
  rewind(time: number): number;
  /** The latest time, up to this one, at which a window may begin. */
  floor(time: number): number;
  trackChanges: boolean;
}

export function limitsOf(rules: WindowRules, timing: Timing, trackChanges = false): Limits {
  const grid = gridOf(rules);
  const end = grid.floor(timing.now - timing.buffer);
  const overlap = timing.overlap && Math.max(timing.overlap, rules.lookback);
  return {
    start: rules.start,
    end,
    readUntil: timing.readBuffer ? grid.floor(timing.now + SECOND) : end,
    rewind: (time) => grid.shift(time, -overlap),
    floor: grid.floor,
    trackChanges,
  };
}

/** What a sync reads once the `earlier` ones have succeeded. Undefined if it has nothing to read. */
export function windowAfter(rules: WindowRules, earlier: Timing[], timing: Timing): TimeRange | undefined {
  const covered = earlier.map((each): TimeRange => [rules.start, limitsOf(rules, each).end]).reduce(addRange, []);
  return catchUp({ covered }, limitsOf(rules, timing))[0]?.range;
}

// Changes come first: once the new window has moved, its records would count as old and be read twice.
export const PURPOSES = ["changes", "new", "history"];

/** Partitions of one group that need the same range share a read. The newest ranges come first. */
export function planReads(
  groups: string[][],
  state: CoverageMap,
  request: StreamRequest,
  limits: Limits,
): PlannedRead[] {
  const { range, coveredBy } = request.reread ?? {};
  const bound = coveredBy === undefined ? undefined : new CoverageMap(coveredBy);
  const reads = new Map<string, PlannedRead>();
  for (const [group, partitions] of groups.entries()) {
    for (const partition of partitions) {
      const coverage = state.get(partition);
      const needs = request.reread
        ? rereads(
            coverage,
            range ?? [limits.start, Infinity],
            bound?.get(partition).covered ?? [[-Infinity, limits.readUntil]],
          )
        : catchUp(coverage, limits);
      for (const need of needs) {
        const id = JSON.stringify([group, need]);
        const read = reads.get(id) ?? { ...need, partitions: [] };
        read.partitions.push(partition);
        reads.set(id, read);
      }
    }
  }
  return [...reads.values()].sort((a, b) => b.range[0] - a.range[0]);
}

type Need = Omit<PlannedRead, "partitions">;

function rereads({ covered }: Coverage, range: TimeRange, limit: TimeRange[]): Need[] {
  return within(limit, range)
    .flatMap((wanted) => gaps(covered, wanted))
    .map((missing) => ({ purpose: "history", range: missing }));
}

function catchUp({ covered, resumeAt, changedUntil }: Coverage, limits: Limits): Need[] {
  const { start, end, readUntil, rewind } = limits;
  const lastEnd = covered.at(-1)?.[1];
  const usual = lastEnd === undefined ? start : rewind(lastEnd);
  // `timeWindows` may have stopped within a day that `dayWindows` now reads.
  const from = Math.max(start, resumeAt === undefined ? usual : limits.floor(resumeAt));
  const history = gaps(covered, [start, Math.min(from, end)]).map((range): Need => ({ purpose: "history", range }));
  if (from >= readUntil || readUntil < (lastEnd ?? start)) return history;
  const needs: Need[] = [{ purpose: "new", range: [from, readUntil] }, ...history];
  const old = within(covered, [start, from]);
  const [oldest, newest] = [old[0], old.at(-1)];
  if (limits.trackChanges && oldest && newest && changedUntil !== undefined && rewind(changedUntil) < readUntil) {
    needs.push({ purpose: "changes", range: [oldest[0], newest[1]], changed: [rewind(changedUntil), readUntil] });
  }
  return needs;
}

/** A partition's coverage once `read` has returned everything before `through`. */
export function advance(coverage: Coverage, read: PlannedRead, through: number, limits: Limits): Coverage {
  const [from, to] = read.range;
  const changedUntil = coverage.changedUntil ?? (limits.trackChanges ? limits.end : undefined);
  if (read.purpose === "history")
    return { ...coverage, covered: addRange(coverage.covered, [from, through]), changedUntil };
  if (read.purpose === "changes") {
    // The new window must start where the old records end, even if a later run has less overlap.
    return { ...coverage, resumeAt: to, changedUntil: Math.max(changedUntil ?? limits.end, limits.end) };
  }
  const resumeAt = through < to ? Math.max(from, Math.min(through, limits.rewind(limits.end))) : undefined;
  return { covered: addRange(coverage.covered, [from, Math.min(through, limits.end)]), resumeAt, changedUntil };
}
