import { type CellWriter, Misfit } from "./misfit.js";

const DATE = String.raw`(?!0000)(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])`;
const CLOCK = String.raw`((?:[01]\d|2[0-3]):[0-5]\d)(?:(:[0-5]\d)(?:[.,](\d+))?)?`;
const OFFSET = String.raw`([Zz]|UTC|([+-](?:0\d|1[0-4]))(?::?([0-5]\d))?)`;
const ISO_TIME = new RegExp(`^${DATE}(?:[Tt ]${CLOCK} ?${OFFSET}?)?$`);

const NOT_A_TIME = new Misfit("not an ISO date or time");
const HAS_TIME = new Misfit("has a time of day");
const HAS_OFFSET = new Misfit("has an offset, which a local time cannot keep");
const MICROSECOND_DIGITS = 6;

interface TimeParts {
  date: string;
  clock: string;
  offset?: string;
  truncated: boolean;
}

function partsOf(value: unknown): TimeParts | undefined {
  const text: unknown = value instanceof Date ? value.toJSON() : value;
  const match = typeof text === "string" && ISO_TIME.exec(text);
  if (!match) return undefined;
  const [, year, month, day, minutes = "00:00", seconds = ":00", fraction = "", zone, hours, offsetMinutes = "00"] =
    match;
  // The calendar repeats every 400 years, and Date.UTC misreads years below 100.
  if (Number(day) > new Date(Date.UTC(2000 + (Number(year) % 400), Number(month), 0)).getUTCDate()) return undefined;
  const micros = fraction.slice(0, MICROSECOND_DIGITS);
  return {
    date: `${year}-${month}-${day}`,
    clock: `${minutes}${seconds}${Number(micros) ? `.${micros}` : ""}`,
    offset: zone && (hours ? `${hours}:${offsetMinutes}` : "Z"),
    truncated: /[1-9]/.test(fraction.slice(MICROSECOND_DIGITS)),
  };
}

function toMicroseconds({ date, clock, truncated }: TimeParts, offset: string): string | Misfit {
  const cell = `${date}T${clock}${offset}`;
  return truncated ? new Misfit("is finer than a microsecond", "rounded", cell) : cell;
}

/** A time without an offset is taken to be UTC. */
export const timestampCell: CellWriter = (value) => {
  const parts = partsOf(value);
  return parts ? toMicroseconds(parts, parts.offset ?? "Z") : NOT_A_TIME;
};

export const localTimestampCell: CellWriter = (value) => {
  const parts = partsOf(value);
  if (!parts) return NOT_A_TIME;
  return parts.offset && parts.offset !== "Z" ? HAS_OFFSET : toMicroseconds(parts, "");
};

export const dateCell: CellWriter = (value) => {
  const parts = partsOf(value);
  if (!parts) return NOT_A_TIME;
  return parts.clock === "00:00:00" && !parts.truncated ? parts.date : HAS_TIME;
};
