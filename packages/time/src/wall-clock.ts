import type { TimeRange } from "connector/contracts";
import { Info, type Zone } from "luxon";
import { DAY, MINUTE, SECOND } from "./time.js";

/** A zone's offsets, in milliseconds, before and after the instant `at`. They are equal where nothing changes. */
interface Offsets {
  before: number;
  after: number;
  at: number;
}

const MOST_REMEMBERED_DAYS = 10_000;

/** Converts between instants and what a zone's clocks show. Such a reading is held as if it were a UTC time. */
export class WallClock {
  readonly #zone: Zone;
  readonly #fixed?: Offsets;
  readonly #byDay = new Map<number, Offsets>();

  constructor(zone = "utc") {
    this.#zone = Info.normalizeZone(zone);
    if (this.#zone.isUniversal) this.#fixed = this.#offsetsBetween(0, 0);
  }

  /** A reading that comes twice is the first, in any season: luxon would go by today's offset. A skipped one moves on. */
  instantOf(reading: number): number {
    const { before, after, at } = this.#offsetsNear(reading);
    return reading - (reading - Math.max(before, after) >= at ? after : before);
  }

  readingAt(instant: number): number {
    const { before, after, at } = this.#offsetsNear(instant);
    return instant + (instant < at ? before : after);
  }

  /** The two passes through an hour that the clocks repeat, if the instant is within them. */
  repetitionAround(instant: number): TimeRange | undefined {
    const { before, after, at } = this.#offsetsNear(instant);
    const length = before - after;
    return Math.abs(instant - at) < length ? [at - length, at + length] : undefined;
  }

  /** The instant or, within a repeated hour, where that begins. No reading before it comes again after it. */
  settled(instant: number): number {
    return this.repetitionAround(instant)?.[0] ?? instant;
  }

  #offsetsNear(time: number): Offsets {
    if (this.#fixed) return this.#fixed;
    const day = Math.floor(time / DAY);
    let offsets = this.#byDay.get(day);
    if (!offsets) {
      if (this.#byDay.size >= MOST_REMEMBERED_DAYS) this.#byDay.clear();
      offsets = this.#offsetsBetween((day - 1) * DAY, (day + 2) * DAY);
      this.#byDay.set(day, offsets);
    }
    return offsets;
  }

  #offsetsBetween(first: number, last: number): Offsets {
    const offsetAt = (time: number): number => Math.round(this.#zone.offset(time) * MINUTE);
    const [before, after] = [offsetAt(first), offsetAt(last)];
    let [earlier, at] = [first, last];
    while (before !== after && at - earlier > SECOND) {
      const middle = Math.floor((earlier + at) / 2 / SECOND) * SECOND;
      if (offsetAt(middle) === before) earlier = middle;
      else at = middle;
    }
    return { before, after, at };
  }
}
