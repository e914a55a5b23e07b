import { ConfigError, ExactNumber, type TimeSpelling } from "connector/contracts";
import { DateTime, FixedOffsetZone, Info, type TokenParser } from "luxon";
import { readInstant, SECOND } from "./time.js";
import { isoParts, partsAt, type TimeParts, YEAR_10000 } from "./time-parts.js";
import { WallClock } from "./wall-clock.js";

export interface TimeOptions extends TimeSpelling {
  /** An ISO date or instant. */
  start: string;
}

/** Smaller epochs are seconds. As seconds this would be the year 5138, and as milliseconds it is 1973. */
export const LEAST_EPOCH_MILLISECONDS = 1e11;

// Date.parse is quick, but it takes 30 February, and the machine's zone where there is no offset.
const USUAL_DAY = String.raw`[12]\d{3}-(?!02-(?:29|3)|(?:0[469]|11)-31)(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])`;
const USUAL_CLOCK = String.raw`(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?`;
const USUAL_INSTANT = new RegExp(String.raw`^${USUAL_DAY}[T ]${USUAL_CLOCK}(?:Z|[+-](?:0\d|1[0-4]):?[0-5]\d)$`);
const EPOCH_TEXT = /^\d{9,}(\.\d+)?$/;
const FINE_FRACTION = /\d\d:?\d\d:?\d\d[.,](\d{4,})/;
// Parsing defaults to an offset that no place has, which shows afterwards whether the text had its own.
const NO_OFFSET = { zone: FixedOffsetZone.instance(1), setZone: true };

export function startOf({ start, zone = "utc" }: TimeOptions): number {
  if (!Info.normalizeZone(zone).isValid) throw new ConfigError(`"${zone}" is not a time zone, such as Europe/Paris`);
  if (!readInstant(start)) throw new ConfigError(`The start "${start}" is not an ISO date or instant`);
  return new TimeReader({ zone }).millisecondsOf(start);
}

/** Reads the times in records. A cursor and its column both use it, so a value means the same to each. */
export class TimeReader {
  readonly clock: WallClock;
  readonly #format?: TokenParser;

  constructor({ zone, format }: TimeSpelling) {
    this.clock = new WallClock(zone);
    this.#format = format ? DateTime.buildFormatParser(format) : undefined;
  }

  /** Epoch milliseconds, or NaN if the value is no time. */
  millisecondsOf(value: unknown): number {
    // A fast path for the usual spellings. The general one below gives the same answer.
    if (!this.#format) {
      if (typeof value === "string" && USUAL_INSTANT.test(value)) return Date.parse(value);
      if (Number.isInteger(value) && (value as number) < YEAR_10000) return epochMilliseconds(value as number);
    }
    const parts = this.partsOf(value);
    return parts ? this.#secondOf(parts) + Number(parts.fraction.slice(0, 3).padEnd(3, "0")) : Number.NaN;
  }

  /** Reads the value by the format, or else as ISO 8601, or else as an epoch. */
  partsOf(value: unknown): TimeParts | undefined {
    const isNumber = typeof value === "number" || typeof value === "bigint" || value instanceof ExactNumber;
    if (!isNumber && typeof value !== "string") return isoParts(value);
    const text = String(value);
    const formatted = this.#format && luxonParts(text, DateTime.fromFormatParser(text, this.#format, NO_OFFSET));
    if (formatted) return formatted;
    if (isNumber || EPOCH_TEXT.test(text)) return epochParts(Number(text), text);
    return isoParts(text) ?? luxonParts(text, readInstant(text, NO_OFFSET.zone, true));
  }

  withOffset(parts: TimeParts): TimeParts | undefined {
    return parts.offset ? parts : partsAt(this.#secondOf(parts), parts.fraction, "Z");
  }

  /** The same time as the zone's clocks show it. */
  local(parts: TimeParts): TimeParts | undefined {
    return parts.offset ? partsAt(this.clock.readingAt(this.#secondOf(parts)), parts.fraction) : parts;
  }

  #secondOf({ date, clock, offset }: TimeParts): number {
    const time = Date.parse(`${date}T${clock}${offset ?? "Z"}`);
    return offset ? time : this.clock.instantOf(time);
  }
}

function luxonParts(text: string, time: DateTime | undefined): TimeParts | undefined {
  if (!time?.isValid) return undefined;
  const milliseconds = `${time.millisecond}`.padStart(3, "0");
  // luxon stops at the millisecond, so any further digits come from the text.
  const finer = FINE_FRACTION.exec(text)?.[1];
  const fraction = finer?.startsWith(milliseconds) ? finer : milliseconds;
  return time.zone.equals(NO_OFFSET.zone)
    ? partsAt(time.setZone("utc", { keepLocalTime: true }).toMillis(), fraction)
    : partsAt(time.toMillis(), fraction, "Z");
}

function epochMilliseconds(epoch: number): number {
  return epoch < LEAST_EPOCH_MILLISECONDS ? epoch * SECOND : epoch;
}

function epochParts(epoch: number, text: string): TimeParts | undefined {
  const places = epoch < LEAST_EPOCH_MILLISECONDS ? 0 : 3;
  // The digits are taken as text, since arithmetic would blur the microseconds.
  const [, whole, decimals = ""] = /^(\d+)(?:\.(\d+))?$/.exec(text) ?? [];
  if (whole === undefined) return isoParts(new Date(epochMilliseconds(epoch)));
  const point = whole.length - places;
  return partsAt(Number(whole.slice(0, point)) * SECOND, whole.slice(point) + decimals, "Z");
}

export function isDateFormat(format: string): boolean {
  return !/[HhTtfF]/.test(format.replace(/'[^']*'/g, ""));
}

/** Whether a format writes ISO 8601, which a database can read as a time. */
export function isIsoFormat(format: string): boolean {
  const sample = DateTime.utc(2001, 2, 23, 16, 5, 6).toFormat(format);
  return /^2001-02-23([T ]16:05(:06(\.0+)?)?(Z|\+00:?00)?)?$/.test(sample);
}

/** Whether the value names a day, with no time in it. */
export function isDateOnly(value: unknown, format: string | undefined): boolean {
  if (format) return value !== null && value !== undefined && !(value instanceof Date) && isDateFormat(format);
  return typeof value === "string" && value.length === 10 && value[4] === "-";
}
