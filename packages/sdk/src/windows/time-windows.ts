import type { SourceRecord, StreamRequest, TimeRange, WindowRules } from "connector/contracts";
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
import { AppendedDays, type Pages } from "./appended-days.js";
import { type RangeRules, type Reached, readRange } from "./read-range.js";
import { UndatedRecords } from "./undated-records.js";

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
  const hasTime = (record: SourceRecord): boolean => !Number.isNaN(timeOf(record));
  const appendedDays = new AppendedDays(field, options);
  const isUndated = (record: SourceRecord): boolean => Number.isNaN(reader.millisecondsOf(record[field]));

  async function plan(
    request: StreamRequest,
  ): Promise<{ limits: Limits; groups: string[][]; state: CoverageMap; reads: PlannedRead[] }> {
    const limits = limitsOf(rules, request, trackChanges !== false && !request.reread);
    const groups = (await options.partitions?.()) ?? [[""]];
    const state = new CoverageMap(request.state);
    return { limits, groups, state, reads: planReads(groups, state, request, limits) };
  }

  const readWindows: Cursor<FieldName, WindowSlice>["read"] = async function* (request, readSlice) {
    const { limits, groups, state, reads } = await plan(request);
    const everyPartition = groups.flat();
    let hasTimes = unit === "day";
    const unread = new Map(reads.flatMap((read) => (read.changed ? [] : [[read, read.range[1] - read.range[0]]])));
    const remaining = (): number => [...unread.values()].reduce((sum, length) => sum + length, 0);
    const total = remaining();
    let window: TimeRange | undefined;
    let ignored = 0;
    // A backfill replaces only the rows in its range, so any other record would be appended a second time.
    const replaced = request.appends ? request.reread?.range : undefined;
    const stored = new CoverageMap(request.state);
    const undated = new UndatedRecords(request.state, field, isUndated);

    const rangeRules: RangeRules = {
      field,
      grid,
      step,
      ascending,
      timeOf,
      keepsOutsider(time, [, to]) {
        // No window would ever reach a record dated 2099, so the last one takes it. Every sync then repeats it,
        // which is harmless only to a stream that already has an overlap.
        const isKept = request.overlap > 0 && to === limits.readUntil && time > Math.max(request.now, Date.now());
        if (!isKept) ignored++;
        return isKept;
      },
      shrinkOn: (error, slice) => options.shrinkOn?.(error, toWindow(slice)) ?? false,
    };

    /** The records of one request, as an appending stream can take them. */
    function askToAppend(read: PlannedRead, slice: TimeRange, ask: (slice: TimeRange) => Pages): Pages {
      let pages = ask(slice);
      if (read.purpose === "new" && request.overlap === 0 && slice[0] === read.range[0]) {
        // Partitions that are read together mostly have one coverage, which is then checked once.
        const coverages = read.partitions.map((id) => stored.get(id));
        for (const last of new Map(coverages.map((each) => [JSON.stringify(each), each])).values())
          pages = appendedDays.refusingRepeats(pages, slice[0], last, ask);
      }
      const isLast = !request.incremental && slice[1] === limits.readUntil;
      return undated.note(unit === "second" ? appendedDays.endingIn(pages, slice, isLast, () => ignored++) : pages);
    }

    async function* readPlanned(read: PlannedRead): AsyncGenerator<Reached & { read: PlannedRead }> {
      const { partitions, changed, range } = read;
      const ask = (created: TimeRange, within = changed): Pages => {
        const pagesOf = (slice: TimeRange): Pages =>
          readSlice({ window: toWindow(slice), partitions, changed: within && toWindow(within) });
        return request.appends ? askToAppend(read, created, pagesOf) : pagesOf(created);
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
      const readers = reads.filter((read) => read.purpose === purpose).map(readPlanned);
      const steps =
        readers.length === 1 && readers[0]
          ? readers[0]
          : interleave(readers, GROUPS_AT_ONCE, ({ through }) => through !== undefined);
      for await (const { records, through, read } of steps) {
        hasTimes ||= records.some(hasTime);
        const kept = replaced ? records.filter((record) => isIn(replaced, record)) : records;
        const page: Page = {
          records: request.appends ? kept.filter((record) => undated.isNew(record)) : kept,
          ignored: ignored + records.length - kept.length,
        };
        ignored = 0;
        if (through !== undefined) {
          const mark = request.appends && read.purpose === "new" && { waitsForDayEnd: true as const };
          for (const id of read.partitions)
            state.set(id, { ...advance(state.get(id), read, through, limits), ...mark });
          if (!read.changed) {
            window = [Math.min(window?.[0] ?? Infinity, read.range[0]), Math.max(window?.[1] ?? -Infinity, through)];
            unread.set(read, read.range[1] - through);
          }
          const progress = total && 1 - remaining() / total;
          Object.assign(page, {
            state: { ...state.toState(), ...undated.toState() },
            position: state.position(everyPartition),
            progress,
            window,
          });
        }
        yield page;
      }
    }

    // A backfill replaces the rows of a day that begins within its range. An API that takes only dates has left them out.
    const day = hasTimes ? undefined : dayCutBy(request.reread?.range, zone);
    if (!day) return;
    for (const read of planReads(groups, state, { ...request, reread: { ...request.reread, range: day } }, limits)) {
      if (read.range[1] < day[1]) continue;
      for await (const records of readSlice({ window: toWindow(day), partitions: read.partitions })) {
        if (records.some(hasTime)) return;
        yield { records: records.filter((record) => isIn(day, record)) };
      }
      for (const id of read.partitions) state.set(id, advance(state.get(id), read, day[1], limits));
      yield {
        records: [],
        state: { ...state.toState(), ...undated.toState() },
        position: state.position(everyPartition),
      };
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

/** The day that begins within the range and ends after it, if there is one. */
function dayCutBy(range: TimeRange | undefined, zone: string): TimeRange | undefined {
  if (!range || range[1] === Infinity) return undefined;
  const days = gridOf({ unit: "day", zone });
  const start = days.floor(range[1]);
  return start >= range[0] && start < range[1] ? [start, days.shift(start, DAY)] : undefined;
}
