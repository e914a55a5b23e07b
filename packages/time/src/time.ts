import { ConfigError } from "connector/contracts";
import { DateTime, Settings, type Zone } from "luxon";
import { z } from "zod";

// An API spells its months the same wherever it is read, and asking for the machine's locale is slow.
Settings.defaultLocale = "en-US";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };
const DURATION = /^(?:0|(?:\d+(?:\.\d+)? ?(?:ms|[smhdw]) ?)+)$/;
// Keeps any age within the years that an ISO date can spell.
const LONGEST_DURATION = 500 * 365 * UNITS.d;
const DURATION_HELP = "a duration such as 90s, 30m, 6h or 7d";

/** A time with no zone may be this far ahead of UTC, and still have passed. */
export const ZONE_LEAD = 14 * UNITS.h;

/** Milliseconds in a duration such as `30m` or `1h30m`. */
export function parseDuration(text: string): number {
  const milliseconds = readDuration(text);
  if (milliseconds === undefined) throw new ConfigError(`"${text}" is not ${DURATION_HELP}`);
  return milliseconds;
}

function readDuration(text: string): number | undefined {
  if (!DURATION.test(text)) return undefined;
  const parts = [...text.matchAll(/([\d.]+) ?(ms|[smhdw])/g)];
  const total = parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * UNITS[unit as keyof typeof UNITS], 0);
  return total <= LONGEST_DURATION ? total : undefined;
}

/** A duration rounded for people: `45s`, `12m`, `3h`, `2d`. */
export function formatDuration(milliseconds: number): string {
  const unit =
    (["d", "h", "m"] as const).find((name) => milliseconds >= 2 * UNITS[name]) ?? (milliseconds < UNITS.s ? "ms" : "s");
  return `${Math.round(milliseconds / UNITS[unit])}${unit}`;
}

/** A configuration value such as `30m`, as milliseconds. */
export function duration(): z.ZodType<number, string | 0> {
  const error = `expected ${DURATION_HELP}`;
  return z
    .union([z.string().refine((text) => readDuration(text) !== undefined, error), z.literal(0)], { error })
    .transform((text) => parseDuration(String(text)));
}

/** An ISO date or instant. Without an offset it is in `zone`. */
export function readInstant(text: string, zone: string | Zone = "utc", setZone = false): DateTime<true> | undefined {
  // luxon would also take a bare "12" or "2026", as noon today and New Year's Day.
  const time = /^\d{4}-\d\d-\d\d/.test(text) ? DateTime.fromISO(text.replace(" ", "T"), { zone, setZone }) : undefined;
  return time?.isValid ? time : undefined;
}

/** A configuration value holding an ISO date or instant. */
export function instant(): z.ZodString {
  return z
    .string()
    .refine(readInstant, "expected a date such as 2026-01-31, or an instant such as 2026-01-31T08:00:00Z");
}

/** Epoch milliseconds of an ISO date or instant, or of an age such as `30d`. */
export function parseTime(text: string, now: number): number {
  if (DURATION.test(text)) return now - parseDuration(text);
  const time = readInstant(text);
  if (time) return time.toMillis();
  throw new ConfigError(
    `"${text}" is not a time: give a date (2026-01-31), an instant (2026-01-31T08:00:00Z) or an age (30d)`,
  );
}

export function isoTime(epochMilliseconds: number): string {
  return new Date(epochMilliseconds).toISOString().replace(".000Z", "Z");
}
