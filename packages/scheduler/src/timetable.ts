import { Cron } from "croner";
import { DateTime } from "luxon";
import type { HolidayOn } from "./holidays.js";
import { type ScheduleSettings, WEEKDAYS } from "./schema.js";

/** Why the calendar leaves a tick out. Such a tick is not run, and has no SLA. */
export interface DayOff {
  cause: "holiday" | "no_data_day";
  reason: string;
}

// A calendar may leave out every tick, so a search for one that runs has to end somewhere.
const MOST_TICKS_SEARCHED = 20_000;

/** When a schedule ticks, in epoch milliseconds. A tick's data is that of the interval since the tick before. */
export class Timetable {
  readonly #cron: Cron;

  constructor(
    private readonly settings: Pick<ScheduleSettings, "cron" | "timezone" | "data_days">,
    private readonly holidayOn: HolidayOn,
  ) {
    this.#cron = new Cron(settings.cron, { timezone: settings.timezone });
  }

  after(time: number): number {
    return this.#cron.nextRun(new Date(time))?.getTime() ?? Infinity;
  }

  before(time: number): number {
    return this.#cron.previousRuns(1, new Date(time))[0]?.getTime() ?? -Infinity;
  }

  /** The last `most` ticks that are later than `from` and not later than `to`, oldest first. */
  between(from: number, to: number, most: number): number[] {
    const ticks: number[] = [];
    for (let tick = this.before(to + 1); tick > from && ticks.length < most; tick = this.before(tick)) ticks.push(tick);
    return ticks.reverse();
  }

  /** The last tick before `time` that is not on a day off. */
  workingTickBefore(time: number): number {
    let tick = this.before(time);
    for (let searched = 0; searched < MOST_TICKS_SEARCHED && Number.isFinite(tick); searched++) {
      if (!this.dayOff(tick)) return tick;
      tick = this.before(tick);
    }
    return -Infinity;
  }

  /** With `data_days`, the days that count are those of the data, not the day of the tick. */
  dayOff(tick: number): DayOff | undefined {
    const { data_days } = this.settings;
    if (!data_days) {
      const day = this.local(tick);
      const holiday = this.holidayOn(day);
      return holiday ? { cause: "holiday", reason: `${day.toISODate()} is a holiday (${holiday})` } : undefined;
    }
    const days: string[] = [];
    for (
      let day = this.local(this.before(tick)).startOf("day");
      +day < tick;
      day = day.plus({ days: 1 }).startOf("day")
    ) {
      const weekday = WEEKDAYS[day.weekday - 1] as (typeof WEEKDAYS)[number];
      const holiday = this.holidayOn(day);
      if (data_days.includes(weekday) && !holiday) return undefined;
      days.push(`${day.toISODate()} (${holiday ?? weekday})`);
    }
    return { cause: "no_data_day", reason: `its interval holds no data day, only ${days.join(", ")}` };
  }

  local(time: number): DateTime {
    return DateTime.fromMillis(time, { zone: this.settings.timezone });
  }
}
