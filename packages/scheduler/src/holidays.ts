import type Holidays from "date-holidays";
import { DateTime } from "luxon";

/** The name of the holiday on a day, if it is one. */
export type HolidayOn = (day: DateTime) => string | undefined;

const DAY = 86_400_000;
// A holiday on the day of a clock change may last only 23 hours, and still counts as a whole day.
const CLOCK_CHANGE = 3_600_000;

/** `entries` are dates, and codes of a country or its region such as `US` or `DE-BY`. */
export async function loadHolidays(entries: string[], refuse: (message: string) => Error): Promise<HolidayOn> {
  const names = new Map<string | null, string>();
  const calendars: Holidays[] = [];
  for (const entry of entries) {
    const calendar = /^[a-z]/i.test(entry) ? await findCalendar(entry) : undefined;
    if (calendar) calendars.push(calendar);
    else if (DateTime.fromFormat(entry, "yyyy-MM-dd").isValid) names.set(entry, "a listed date");
    else throw refuse(`"${entry}" is neither a date such as 2027-12-24 nor a holiday calendar such as US or DE-BY`);
  }

  const loadedYears = new Set<number>();
  const load = (year: number): void => {
    if (loadedYears.has(year)) return;
    loadedYears.add(year);
    for (const { date, start, end, name, type } of calendars.flatMap((calendar) => calendar.getHolidays(year))) {
      const wholeDays = type === "public" ? Math.floor((+end - +start + CLOCK_CHANGE) / DAY) : 0;
      for (let days = 0; days < wholeDays; days++)
        names.set(DateTime.fromISO(date.slice(0, 10), { zone: "utc" }).plus({ days }).toISODate(), name);
    }
  };
  return (day) => {
    // A holiday of several days may have begun the year before.
    load(day.year - 1);
    load(day.year);
    return names.get(day.toISODate());
  };
}

async function findCalendar(code: string): Promise<Holidays | undefined> {
  const { default: Calendar } = await import("date-holidays");
  const [country = "", ...rest] = code.toUpperCase().split("-");
  const state = rest.join("-");
  const index = new Calendar();
  // The library falls back to the country when it does not know the region.
  const isKnown = country in index.getCountries() && (!state || state in (index.getStates(country) ?? {}));
  return isKnown ? new Calendar(country, state, { languages: ["en-us", "en"] }) : undefined;
}
