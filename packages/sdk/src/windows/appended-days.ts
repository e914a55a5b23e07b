import { ConnectorError, fingerprint, type SourceRecord, type TimeRange, type TimeSpelling } from "connector/contracts";
import { type Coverage, DAY, type Grid, gridOf, isDateOnly, TimeReader } from "connector/time";

export type Pages = AsyncIterable<SourceRecord[]>;

/** Keeps an appending stream from getting a day's records twice, where a window begins or ends within that day. */
export class AppendedDays {
  readonly #days: Grid;
  readonly #reader: TimeReader;

  constructor(
    private readonly field: string,
    private readonly spelling: TimeSpelling,
  ) {
    this.#days = gridOf({ unit: "day", zone: spelling.zone ?? "utc" });
    this.#reader = new TimeReader(spelling);
  }

  /** Keeps a record that has only a date for the one slice in which its day ends. `isLast` if no slice will follow. */
  async *endingIn(pages: Pages, [from, to]: TimeRange, isLast: boolean, onIgnored: () => void): Pages {
    const endsIn = ({ [this.field]: value }: SourceRecord): boolean => {
      const dayStart = isDateOnly(value, this.spelling.format) ? this.#reader.millisecondsOf(value) : Number.NaN;
      if (Number.isNaN(dayStart)) return true;
      const dayEnd = this.#days.shift(dayStart, DAY);
      if (dayStart >= to || dayEnd <= from) {
        onIgnored();
        return false;
      }
      if (dayEnd <= to || isLast) return true;
      // The next slice may or may not bring it again, so to keep it could double it and to drop it could lose it.
      throw new ConnectorError(
        "needs-person",
        `${this.field} has only a date (${value}) and a window ends within that day, so an appending stream could get the record twice. ` +
          "Read it with dayWindows in place of timeWindows, or deduplicate the stream",
      );
    };
    for await (const page of pages) yield page.filter(endsIn);
  }

  /**
   * Throws at a record that the last read may have appended, if that read ended within a day. Two kinds can come again:
   * a date that 0.1.0 took before its day had ended, and a time when `dayWindows` takes over from `timeWindows`.
   * `ask` reads that part of the day again, which shows whether the API returns the record for it.
   */
  async *refusingRepeats(pages: Pages, from: number, last: Coverage, ask: (range: TimeRange) => Pages): Pages {
    const end = last.covered.at(-1)?.[1];
    if (end === undefined || from > end || this.#days.floor(end) === end) return yield* pages;
    const dayStart = this.#days.floor(end);
    const mayRepeat = ({ [this.field]: value }: SourceRecord): boolean => {
      const time = this.#reader.millisecondsOf(value);
      if (isDateOnly(value, this.spelling.format)) return !last.waitsForDayEnd && time === dayStart;
      return time >= from && time < end;
    };
    let earlier: Set<string> | undefined;
    for await (const page of pages) {
      for (const record of page.filter(mayRepeat)) {
        earlier ??= await printsOf(ask([dayStart, end]));
        if (earlier.has(fingerprint(record))) throw this.#repeated(record);
      }
      yield page;
    }
  }

  #repeated({ [this.field]: value }: SourceRecord): ConnectorError {
    return new ConnectorError(
      "needs-person",
      `The last sync ended within a day, and may have appended the records whose ${this.field} is ${value}, which the API now sends again. ` +
        "Read the stream with dayWindows, and run `connector refresh --remove`",
    );
  }
}

async function printsOf(pages: Pages): Promise<Set<string>> {
  const prints = new Set<string>();
  for await (const page of pages) for (const record of page) prints.add(fingerprint(record));
  return prints;
}
