import { ConnectorError, type ExactNumber, exactNumber, RecentRecords, type SourceRecord } from "connector/contracts";
import { isoTime, parseDuration, SECOND, startOf, type TimeOptions, TimeReader } from "connector/time";
import { DateTime } from "luxon";
import type { Cursor } from "../define-stream.js";
import type { Page } from "../streams/page.js";

interface Order {
  /** The API returns the lowest values first, so every page can be a checkpoint. */
  ascending?: boolean;
}

export interface HighestTimeOptions extends TimeOptions, Order {
  /** How far before the highest time to ask again, for records that appear late. */
  lookback?: string;
}

export interface HighestIntegerOptions extends Order {
  /** Default: 0. */
  start?: number | bigint;
  /** How far below the highest value to ask again. */
  lookback?: number;
}

/** Asks for records from the latest `field` seen so far. `since` is included. */
export function highestTime<const FieldName extends string>(
  field: FieldName,
  options: HighestTimeOptions,
): Cursor<FieldName, { since: DateTime }> {
  const lookback = parseDuration(options.lookback ?? "0");
  const { zone, format } = options;
  const start = startOf(options);
  const reader = new TimeReader(options);
  const cursor = highest<FieldName, number, DateTime>(field, options, {
    start,
    read(value) {
      const time = reader.millisecondsOf(value);
      return Number.isFinite(time) ? time : undefined;
    },
    // Rounded down to a second, so that an API that takes no fractions leaves nothing out.
    rewind: (time) => reader.clock.settled(Math.floor((time - lookback) / SECOND) * SECOND),
    leastAfter: (time) => reader.clock.settled(time),
    ceiling: (now) => now,
    write: isoTime,
    parse: Date.parse,
    since: (time) => DateTime.fromMillis(time, { zone: zone ?? "utc" }),
  });
  return { ...cursor, time: { zone, format } };
}

/** Asks for records from the highest `field` seen so far. `since` is included, and keeps every digit. */
export function highestInteger<const FieldName extends string>(
  field: FieldName,
  options: HighestIntegerOptions = {},
): Cursor<FieldName, { since: number | ExactNumber }> {
  return highest<FieldName, bigint, number | ExactNumber>(field, options, {
    start: BigInt(options.start ?? 0),
    read: (value) => (/^-?\d+$/.test(String(value)) ? BigInt(String(value)) : undefined),
    rewind: (value) => value - BigInt(options.lookback ?? 0),
    leastAfter: (value) => value,
    ceiling: () => Infinity,
    write: String,
    parse: BigInt,
    since: (value) => exactNumber(String(value)),
  });
}

interface Scale<Value, Since> {
  start: Value;
  read(value: unknown): Value | undefined;
  rewind(value: Value): Value;
  /** The lowest value that can follow this one in ascending order: lower than it where the clocks go back. */
  leastAfter(value: Value): Value;
  /** Anything above this is loaded, but does not move the cursor. */
  ceiling(now: number): number;
  write(value: Value): string;
  parse(text: string): Value;
  since(value: Value): Since;
}

/** Everything from `start` to `highest` has been read. */
type State = { start?: string; highest?: string; seen?: string[] };

function highest<FieldName extends string, Value extends number | bigint, Since>(
  field: FieldName,
  { ascending }: Order,
  scale: Scale<Value, Since>,
): Cursor<FieldName, { since: Since }> {
  return {
    kind: "opaque",
    field,
    async *read(request, readSlice): AsyncGenerator<Page> {
      const saved = (request.state ?? {}) as State;
      const ceiling = scale.ceiling(request.now);
      const readFrom = saved.start === undefined ? scale.start : scale.parse(saved.start);
      let top = saved.highest === undefined ? undefined : scale.parse(saved.highest);
      const floor = (): Value => {
        const isPastStart = top !== undefined && scale.rewind(top) > scale.start;
        return isPastStart ? scale.rewind(top as Value) : scale.start;
      };
      // After `start` has moved back, the API can only be asked for everything. What was read before is skipped.
      const addsHistory = scale.start < readFrom;
      const goesOnFrom = floor();
      const since = addsHistory ? scale.start : goesOnFrom;
      const recent = new RecentRecords<Value>(saved.seen);
      const checkpoint = (isComplete: boolean): Pick<Page, "state" | "position"> => {
        const position = top === undefined ? undefined : scale.write(top);
        const start = scale.write(addsHistory ? since : readFrom);
        return { state: { start, highest: position, seen: recent.toState(isComplete) }, position };
      };
      let previous: Value | undefined;

      for await (const page of readSlice({ since: scale.since(since) })) {
        const records: SourceRecord[] = [];
        let ignored = 0;
        for (const record of page) {
          const value = scale.read(record[field]);
          if (value !== undefined) {
            if (ascending && previous !== undefined && value < previous && value < scale.leastAfter(previous))
              throw outOfOrder(field, record[field]);
            previous = value;
            if (value < since) ignored++;
            if (value < since || (value >= readFrom && value < goesOnFrom)) continue;
            if (value <= ceiling && (top === undefined || value > top)) top = value;
          }
          if (recent.isNew(record, value)) records.push(record);
        }
        if (request.appends && recent.hasTooManyWithoutValue) throw tooManyUndated(field);
        recent.forgetBelow(floor());
        yield { records, ignored, ...(ascending && !addsHistory && records.length > 0 && checkpoint(false)) };
      }
      yield { records: [], ...checkpoint(true) };
    },
  };
}

export function tooManyUndated(field: string): ConnectorError {
  return new ConnectorError(
    "needs-person",
    `Too many records have no usable ${field} to remember them all, so an appending stream could get them twice. ` +
      "Correct the cursor's field or format, or deduplicate the stream",
  );
}

export function outOfOrder(field: string, value: unknown): ConnectorError {
  return new ConnectorError("fatal", `Records should arrive oldest first, but ${field} went back to ${value}`);
}
