import { isoParts, type TimeParts } from "connector/time";
import { type CellWriter, Misfit } from "./misfit.js";

const NOT_A_TIME = new Misfit("not an ISO date or time");
const HAS_TIME = new Misfit("has a time of day");
const HAS_OFFSET = new Misfit("has an offset, which a local time cannot keep");
const MICROSECOND_DIGITS = 6;
const NOT_ZERO = /[1-9]/;

/** Makes a cell from whatever time was found in a value. */
type PartsWriter = (parts: TimeParts | undefined) => string | Misfit;

function toMicroseconds({ date, clock, fraction }: TimeParts, offset: string): string | Misfit {
  const micros = fraction.slice(0, MICROSECOND_DIGITS);
  const cell = `${date}T${clock}${Number(micros) ? `.${micros}` : ""}${offset}`;
  const isCut = NOT_ZERO.test(fraction.slice(MICROSECOND_DIGITS));
  return isCut ? new Misfit("is finer than a microsecond", "rounded", cell) : cell;
}

/** A time without an offset is taken to be UTC. */
export const writeTimestamp: PartsWriter = (parts) => (parts ? toMicroseconds(parts, parts.offset ?? "Z") : NOT_A_TIME);

export const writeLocalTimestamp: PartsWriter = (parts) => {
  if (!parts) return NOT_A_TIME;
  return parts.offset && parts.offset !== "Z" ? HAS_OFFSET : toMicroseconds(parts, "");
};

export const writeDate: PartsWriter = (parts) => {
  if (!parts) return NOT_A_TIME;
  return isMidnight(parts) ? parts.date : HAS_TIME;
};

export function isMidnight({ clock, fraction }: TimeParts): boolean {
  return clock === "00:00:00" && !NOT_ZERO.test(fraction);
}

export const timestampCell: CellWriter = (value) => writeTimestamp(isoParts(value));
export const localTimestampCell: CellWriter = (value) => writeLocalTimestamp(isoParts(value));
export const dateCell: CellWriter = (value) => writeDate(isoParts(value));
