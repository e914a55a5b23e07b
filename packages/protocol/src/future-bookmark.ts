import { ExactNumber, type Json, type SourceRecord, type StreamInfo } from "connector/contracts";
import { DAY, HOUR, SECOND, TimeReader } from "connector/time";
import { foreignCursor } from "./foreign-state.js";

// How far ahead a correct time can be: from a fast clock, in a zone that it does not name, or as a window's end.
const [BY_CLOCK, BY_ZONE, BY_WINDOW] = [HOUR, 15 * HOUR, 35 * DAY];

// These match names in snake case.
const TIME_NAME = /(^|_)(at|on|ts|since|date|datetime|time|timestamp|updated|modified|created)$|modstamp$|^day$/;
const BOOKMARK_NAME = /^(|replication_key_value|cursor|cursor_value|bookmark|last_record)$/;
const NO_BOOKMARK = /expir|token|(^|_)(exp|end|to|until|valid|next|partition)(_|$)/;
// A number such as 20260105123000 would pass for a distant epoch.
const DATE_IN_DIGITS = /^(20\d\d|9999)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([01]\d|2[0-3])?([0-5]\d)?([0-5]\d)?[\d.]*$/;
// Microseconds or nanoseconds. The group holds the milliseconds.
const FINE_EPOCH = /^(\d{13,15})(?:\d{3}|\d{6})(?:\.\d+)?$/;
const YEAR_LAST = /^(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?!\d)/;
const NAMED_MONTH = /^(?:[a-z]+,? )?(\d\d?)[- ]([a-z]{3})[a-z]*[- ](\d{4})(?!\d)/i;
const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const YEAR_FIRST = /^(\d{4})[/.](\d\d)[/.](\d\d)/;
const BASIC_ISO = /^(\d{4})(\d\d)(\d\d)T(\d\d):?(\d\d):?(\d\d)/;
// Under these names a source may keep a page's id, though its cursor is a time.
const [OPAQUE_NAME, USUAL_ID] = [/^(cursor|bookmark|last_record)$/, /^(\d{8}|\d{16,})$/];

const reader = new TimeReader({});
const snakeCase = (name: string): string => name.replace(/(?<=[a-z])(?=[A-Z])|\W/g, "_").toLowerCase();

/** Tells whether one stream's state has moved into the future, from which the source would send nothing new. */
export class BookmarkWatch {
  readonly #field?: string;
  readonly #fieldName?: string;
  /** False where a number in the cursor may be an id. */
  readonly #numbersAreTimes: boolean;
  /** The latest cursor value of the records so far, if that is in the future. */
  #misdated = -Infinity;

  constructor(
    private readonly stream: string,
    { cursor, fields }: StreamInfo,
    private readonly appends: boolean,
  ) {
    this.#field = cursor?.field;
    this.#fieldName = cursor?.field && snakeCase(cursor.field.split(".").at(-1) as string);
    const type = fields.find(({ name }) => name === this.#field)?.type;
    this.#numbersAreTimes =
      ["timestamp", "local_timestamp", "date"].includes(type ?? "") || TIME_NAME.test(this.#fieldName ?? "");
  }

  notice(records: SourceRecord[]): void {
    if (this.#field === undefined) return;
    const now = Date.now();
    for (const { [this.#field]: value } of records) {
      const time = timeOf(value, this.#numbersAreTimes);
      if (!(time > now + BY_CLOCK && time > this.#misdated)) continue;
      // Some APIs label local time as UTC. A false alarm costs a merging stream a reread, but stops an appending one.
      if (time > now + BY_ZONE || (!this.appends && reader.partsOf(value)?.offset)) this.#misdated = time;
    }
  }

  /** A future time in the state: one that came from a misdated record, or one far ahead that is named like a bookmark. */
  futureIn(state: Json): number | undefined {
    const { part, isOwn } = this.#partOf(state);
    for (const [path, value] of leaves(part, [])) {
      const name = path.at(-1) ?? "";
      const isCursor = name === this.#fieldName || (isOwn && BOOKMARK_NAME.test(name));
      const isTime = isOwn && TIME_NAME.test(name);
      if (Math.abs(timeOf(value, true) - this.#misdated) < SECOND) return this.#misdated;
      if (!(isCursor || isTime) || path.some((key) => key !== this.#fieldName && NO_BOOKMARK.test(key))) continue;
      if (OPAQUE_NAME.test(name) && USUAL_ID.test(String(value))) continue;
      const time = timeOf(value, isCursor ? this.#numbersAreTimes : true);
      if (time > Date.now() + BY_WINDOW) return time;
    }
    return undefined;
  }

  /** This stream's part of the state. `isOwn` is false if that may hold other streams' bookmarks too. */
  #partOf(state: Json): { part: unknown; isOwn: boolean } {
    const { kind, own, shared } = foreignCursor(state) ?? {};
    if (kind === "global" || shared === undefined) return { part: own, isOwn: true };
    const { bookmarks, ...rest } = (shared ?? {}) as { bookmarks?: Record<string, Json> } & Record<string, Json>;
    const named = bookmarks?.[this.stream] ?? rest[this.stream];
    return { part: named ?? shared, isOwn: named !== undefined };
  }
}

function timeOf(value: unknown, numbersAreTimes: boolean): number {
  const yearLast = typeof value === "string" ? dayWithYearLast(value) : undefined;
  if (yearLast !== undefined) return yearLast;
  if (typeof value === "string" && value[4] === "-") return reader.millisecondsOf(value);
  if (typeof value === "string" && (YEAR_FIRST.test(value) || BASIC_ISO.test(value)))
    return reader.millisecondsOf(value.replace(YEAR_FIRST, "$1-$2-$3").replace(BASIC_ISO, "$1-$2-$3T$4:$5:$6"));
  if (!numbersAreTimes) return Number.NaN;
  const text = String(value);
  const [, year, month, day, hour = "00", minute = "00", second = "00"] = DATE_IN_DIGITS.exec(text) ?? [];
  if (year) return reader.millisecondsOf(`${year}-${month}-${day}T${hour}:${minute}:${second}Z`);
  return reader.millisecondsOf(FINE_EPOCH.exec(text)?.[1] ?? value);
}

/** The start of a day such as `31/01/2062` or `31 Jan 2062`. Where day and month could be swapped, the earlier one. */
function dayWithYearLast(text: string): number | undefined {
  const [, first = "", second = "", year] = YEAR_LAST.exec(text) ?? NAMED_MONTH.exec(text) ?? [];
  if (year === undefined) return undefined;
  const start = (month: string, day: string): number =>
    reader.millisecondsOf(`${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`);
  const named = MONTHS.indexOf(second.toLowerCase());
  if (named >= 0) return start(`${named + 1}`, first);
  const times = [start(first, second), start(second, first)].filter(Number.isFinite);
  return times.length > 0 ? Math.min(...times) : undefined;
}

function* leaves(value: unknown, path: string[]): Generator<[path: string[], value: unknown]> {
  if (Array.isArray(value)) for (const item of value) yield* leaves(item, path);
  else if (typeof value !== "object" || value instanceof ExactNumber) yield [path, value];
  else for (const [key, item] of Object.entries(value ?? {})) yield* leaves(item, [...path, snakeCase(key)]);
}
