const DATE = String.raw`(?!0000)(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])`;
const CLOCK = String.raw`((?:[01]\d|2[0-3]):[0-5]\d)(?:(:[0-5]\d)(?:[.,](\d+))?)?`;
const OFFSET = String.raw`([Zz]|UTC|([+-](?:0\d|1[0-4]))(?::?([0-5]\d))?)`;
const ISO_TIME = new RegExp(`^${DATE}(?:[Tt ]${CLOCK} ?${OFFSET}?)?$`);
const YEAR_1 = Date.parse("0001-01-01T00:00Z");
export const YEAR_10000 = Date.UTC(10_000, 0);

/** A time as it was written, with every digit. */
export interface TimeParts {
  date: string;
  /** To the second. */
  clock: string;
  /** The digits after the second. */
  fraction: string;
  /** `Z`, or as in `+05:30`. */
  offset?: string;
}

export function isoParts(value: unknown): TimeParts | undefined {
  const text: unknown = value instanceof Date ? value.toJSON() : value;
  const match = typeof text === "string" && ISO_TIME.exec(text);
  if (!match) return undefined;
  const [, year, month, day, minutes = "00:00", seconds = ":00", fraction = "", zone, hours, offsetMinutes = "00"] =
    match;
  // The calendar repeats every 400 years, and Date.UTC misreads years below 100.
  if (Number(day) > new Date(Date.UTC(2000 + (Number(year) % 400), Number(month), 0)).getUTCDate()) return undefined;
  return {
    date: `${year}-${month}-${day}`,
    clock: `${minutes}${seconds}`,
    fraction,
    offset: zone && (hours ? `${hours}:${offsetMinutes}` : "Z"),
  };
}

/** The date and clock of the second that holds `time`. Undefined outside the years that ISO 8601 spells. */
export function partsAt(time: number, fraction: string, offset?: "Z"): TimeParts | undefined {
  if (!(time >= YEAR_1 && time < YEAR_10000)) return undefined;
  const text = new Date(time).toISOString();
  return { date: text.slice(0, 10), clock: text.slice(11, 19), fraction, offset };
}
