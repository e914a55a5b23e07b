import type { SourceRecord, TimeRange } from "connector/contracts";
import { DAY, gridOf, isDateOnly, TimeReader } from "connector/time";
import { DateTime } from "luxon";
import type { Cursor } from "../define-stream.js";
import { type TimeWindowOptions, type WindowSlice, windowCursor } from "./time-windows.js";

export interface DaySlice extends WindowSlice {
  /** The window's first and last day, both included, as ISO dates. With the default step they are the same. */
  firstDay: string;
  lastDay: string;
}

/** Reads whole days of a zone, once they have ended. `step` defaults to `1d`, and an overlap counts in whole days. */
export function dayWindows<const FieldName extends string>(
  field: FieldName,
  options: Omit<TimeWindowOptions, "trackChanges">,
): Cursor<FieldName, DaySlice> {
  const { zone = "utc", format } = options;
  const cursor = windowCursor(field, { ...options, step: options.step ?? "1d" }, "day");
  const grid = gridOf({ unit: "day", zone });
  const reader = new TimeReader(options);
  const dateOf = (time: DateTime): string => time.toISODate() as string;

  const isIn = ([from, to]: TimeRange, { [field]: value }: SourceRecord, appends = false): boolean => {
    // A record with only a date is kept, as it may be from any time of that day. When appending, it counts as
    // the day's start, because that decides whether its stored row is replaced.
    const time = !appends && isDateOnly(value, format) ? Number.NaN : reader.millisecondsOf(value);
    return !(time < from || time >= to);
  };
  const widen = (time: number, by: number): number => (Number.isFinite(time) ? grid.shift(time, by) : time);

  return {
    ...cursor,
    async *read(request, readSlice) {
      // A backfill's range may cut a day, so whole days are read and its own records are picked out.
      const range = request.reread?.range;
      const wholeDays: TimeRange | undefined = range && [widen(range[0], 0), widen(range[1] - 1, DAY)];
      const pages = cursor.read(
        { ...request, reread: request.reread && { ...request.reread, range: wholeDays } },
        (slice) =>
          readSlice({ ...slice, firstDay: dateOf(slice.window.from), lastDay: dateOf(slice.window.to.minus(1)) }),
      );
      for await (const page of pages) {
        yield {
          ...page,
          records: range ? page.records.filter((record) => isIn(range, record, request.appends)) : page.records,
          position: page.position && dateOf(DateTime.fromISO(page.position, { zone })),
        };
      }
    },
  };
}
