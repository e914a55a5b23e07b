import {
  ConnectorError,
  type SourceRecord,
  type StreamRequest,
  type TimeRange,
  type WindowRules,
} from "connector/contracts";
import {
  advance,
  CoverageMap,
  DAY,
  gridOf,
  isDateOnly,
  type Limits,
  limitsOf,
  type PlannedRead,
  PURPOSES,
  parseDuration,
  planReads,
  startOf,
  type TimeOptions,
  TimeReader,
} from "connector/time";
import { DateTime } from "luxon";
import type { Cursor } from "../define-stream.js";
import { interleave } from "../streams/interleave.js";
import type { Page } from "../streams/page.js";
import { type RangeRules, type Reached, readRange } from "./read-range.js";

/** `from` is included and `to` is not. Both are whole seconds, in the cursor's zone. */
export interface Window {
  from: DateTime;
  to: DateTime;
}

export interface WindowSlice {
  window: Window;
  /** The ids to read, all of one group. */
  partitions: string[];
  /** With `trackChanges`: return only those records of the window that changed in this time. */
  changed?: Window;
}

export interface TimeWindowOptions extends TimeOptions {
  /** The longest window to ask for. Default: `30d`. */
  step?: string;
  /** The least overlap, for records that keep changing. A stream whose `overlap` is 0 has none. */
  lookback?: string;
  /** The API returns a window's records oldest first, so every page can be a checkpoint. */
  ascending?: boolean;
  /** Ids that each have their own position, in groups that one request can serve. */
  partitions?(): Promise<string[][]>;
  /**
   * For a creation-time cursor, where the API can also filter by time of change: see `WindowSlice.changed`.
   * With `"alone"` the API needs no creation range beside it, so `step` cuts `changed` and not `window`.
   */
  trackChanges?: boolean | "alone";
  /** Whether an error means that the window was too large. */
  shrinkOn?(error: unknown, window: Window): boolean;
}

const GROUPS_AT_ONCE = 4;

/** Reads a stream in windows of `field`. Its state holds the windows that were asked for, not the times in records. */
export function timeWindows<const FieldName extends string>(
  field: FieldName,
  options: TimeWindowOptions,
): Cursor<FieldName, WindowSlice> {
  return windowCursor(field, options, "second");
}

export function windowCursor<FieldName extends string>(
  field: FieldName,
  options: TimeWindowOptions,
  unit: WindowRules["unit"],
): Cursor<FieldName, WindowSlice> {
  const { zone = "utc", format, ascending = false, trackChanges = false } = options;
  const grid = gridOf({ unit, zone });
  const start = grid.floor(startOf(options));
  const rules: WindowRules = { start, unit, zone, lookback: parseDuration(options.lookback ?? "0") };
  const reader = new TimeReader(options);
  const step = Math.max(grid.unit, parseDuration(options.step ?? "30d"));
  const toWindow = ([from, to]: TimeRange): Window => ({
    from: DateTime.fromMillis(from, { zone }),
    to: DateTime.fromMillis(to, { zone }),
  });
  const timeOf = (record: SourceRecord): number =>
    unit === "second" && isDateOnly(record[field], format) ? Number.NaN : reader.millisecondsOf(record[field]);
  const isIn = ([from, to]: TimeRange, record: SourceRecord): boolean => {
    const time = reader.millisecondsOf(record[field]);
    return time >= from && time < to;
  };
  const days = gridOf({ unit: "day", zone });

  /** Keeps a record that has only a date for the one slice in which its day ends. `isLast` if no slice will follow. */
  function endsIn([from, to]: TimeRange, isLast: boolean, { [field]: value }: SourceRecord): boolean {
    const dayStart = isDateOnly(value, format) ? reader.millisecondsOf(value) : Number.NaN;
    if (Number.isNaN(dayStart)) return true;
    const dayEnd = days.shift(dayStart, DAY);
    if (dayStart >= to || dayEnd <= from) return false;
    if (dayEnd <= to || isLast) return true;
    // The next slice may or may not bring it again, so to keep it could double it and to drop it could lose it.
    throw new ConnectorError(
      "needs-person",
      `${field} has only a date (${value}) and a window ends within that day, so an appending stream could get the record twice. ` +
        "Read it with dayWindows in place of timeWindows, or deduplicate the stream",
    );
  }

  async function plan(
    request: StreamRequest,
  ): Promise<{ limits: Limits; everyPartition: string[]; state: CoverageMap; reads: PlannedRead[] }> {
    const limits = limitsOf(rules, request, trackChanges !== false && !request.reread);
    const groups = (await options.partitions?.()) ?? [[""]];
    const state = new CoverageMap(request.state);
    return { limits, everyPartition: groups.flat(), state, reads: planReads(groups, state, request, limits) };
  }

  const readWindows: Cursor<FieldName, WindowSlice>["read"] = async function* (request, readSlice) {
    const { limits, everyPartition, state, reads } = await plan(request);
    const unread = new Map(reads.flatMap((read) => (read.changed ? [] : [[read, read.range[1] - read.range[0]]])));
    const remaining = (): number => [...unread.values()].reduce((sum, length) => sum + length, 0);
    const total = remaining();
    let window: TimeRange | undefined;
    let ignored = 0;
    // A row outside the range, or without a time, is not replaced, so it would stay beside its new copy.
    const replaced = request.appends ? request.reread?.range : undefined;

    const rangeRules: RangeRules = {
      field,
      grid,
      step,
      ascending,
      timeOf,
      keepsOutsider(time, [, to]) {
        // No window would ever reach a record dated 2099. Each sync repeats it, which only an overlap allows.
        const isKept = request.overlap > 0 && to === limits.readUntil && time > Math.max(request.now, Date.now());
        if (!isKept) ignored++;
        return isKept;
      },
      shrinkOn: (error, slice) => options.shrinkOn?.(error, toWindow(slice)) ?? false,
    };

    async function* datedOnce(pages: AsyncIterable<SourceRecord[]>, slice: TimeRange): AsyncGenerator<SourceRecord[]> {
      const isLast = !request.incremental && slice[1] === limits.readUntil;
      for await (const page of pages) {
        const records = page.filter((record) => endsIn(slice, isLast, record));
        ignored += page.length - records.length;
        yield records;
      }
    }

    async function* lane(read: PlannedRead): AsyncGenerator<Reached & { read: PlannedRead }> {
      const { partitions, changed, range } = read;
      const ask = (created: TimeRange, within = changed): AsyncIterable<SourceRecord[]> => {
        const pages = readSlice({ window: toWindow(created), partitions, changed: within && toWindow(within) });
        return request.appends && unit === "second" ? datedOnce(pages, created) : pages;
      };
      if (changed && trackChanges === "alone") {
        const anyTime = { ...rangeRules, ascending: false, timeOf: () => Number.NaN };
        const isOld = (record: SourceRecord): boolean => !(timeOf(record) < range[0] || timeOf(record) >= range[1]);
        for await (const { records } of readRange(changed, anyTime, (slice) => ask(range, slice)))
          yield { records: records.filter(isOld), read };
        yield { records: [], through: range[1], read };
        return;
      }
      for await (const { records, through } of readRange(range, rangeRules, ask))
        yield { records, through: changed && through !== range[1] ? undefined : through, read };
    }

    for (const purpose of PURPOSES) {
      const lanes = reads.filter((read) => read.purpose === purpose).map(lane);
      const steps =
        lanes.length === 1 && lanes[0]
          ? lanes[0]
          : interleave(lanes, GROUPS_AT_ONCE, ({ through }) => through !== undefined);
      for await (const { records, through, read } of steps) {
        const kept = replaced ? records.filter((record) => isIn(replaced, record)) : records;
        const page: Page = { records: kept, ignored: ignored + records.length - kept.length };
        ignored = 0;
        if (through !== undefined) {
          for (const id of read.partitions) state.set(id, advance(state.get(id), read, through, limits));
          if (!read.changed) {
            window = [Math.min(window?.[0] ?? Infinity, read.range[0]), Math.max(window?.[1] ?? -Infinity, through)];
            unread.set(read, read.range[1] - through);
          }
          const progress = total && 1 - remaining() / total;
          Object.assign(page, { state: state.toState(), position: state.position(everyPartition), progress, window });
        }
        yield page;
      }
    }
  };

  return {
    kind: "window",
    field,
    time: { zone: options.zone, format },
    windows: rules,
    rangesToRead: async (request) =>
      (await plan(request)).reads.flatMap(({ changed, range }) => (changed ? [] : [range])),
    read: readWindows,
  };
}
