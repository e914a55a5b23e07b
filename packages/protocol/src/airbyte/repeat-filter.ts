import { type Json, RecentRecords, type SourceRecord } from "connector/contracts";
import type { ForeignCursor } from "../foreign-state.js";

const MOST_REMEMBERED = 10_000;

/**
 * Keeps an appending stream free of repeats. Airbyte's CDK saves the highest cursor of the slices that it has finished.
 * From that state it sends again the records at that value, and those of any later slice that it had begun. So the
 * cursor lists the records that are committed although the state does not cover them, and the next read skips those.
 */
export class RepeatFilter {
  readonly #recent: RecentRecords<number>;

  constructor(
    private readonly field: string,
    stored: ForeignCursor | undefined,
  ) {
    this.#recent = new RecentRecords(stored?.ahead, MOST_REMEMBERED);
  }

  isRepeat(record: SourceRecord): boolean {
    return !this.#recent.isNew(record, orderOf(record[this.field]));
  }

  /** Adds the list of records to skip. `exact` is false if it is incomplete, so that resuming would repeat records. */
  cover(cursor: ForeignCursor, isComplete: boolean): { cursor: ForeignCursor; exact: boolean } {
    const state = (cursor.own ?? {}) as Record<string, Json>;
    // A state with more in it may resume exactly, and then an identical record is a new one.
    const position = Object.keys(state).length === 1 ? orderOf(state[this.field]) : undefined;
    if (position === undefined) return { cursor, exact: true };
    this.#recent.forgetBelow(position);
    return {
      cursor: { ...cursor, ahead: this.#recent.toState(isComplete) },
      exact: this.#recent.holdsAllFrom(position),
    };
  }
}

/** A number or an ISO time, as a number. */
function orderOf(value: unknown): number | undefined {
  const order =
    typeof value === "string" && /^\d{4}-\d\d-\d\d/.test(value) ? Date.parse(value) : Number.parseFloat(String(value));
  return Number.isNaN(order) ? undefined : order;
}
