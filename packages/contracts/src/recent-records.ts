import { fingerprint } from "./fingerprint.js";
import type { SourceRecord } from "./source.js";

// Beyond this many, the earliest are delivered again: a key merges them.
const MOST_REMEMBERED = 2000;

/** The delivered records that the next read will be sent again: ties, the lookback, and those with no usable value. */
export class RecentRecords<Value extends number | bigint> {
  /** From the saved state, and not met yet. Identical records are counted, so that two stay two. */
  readonly #expected = new Map<string, number>();
  #recent: { record: SourceRecord; value: Value; print?: string }[] = [];
  /** Kept apart, since any read may bring them, however many others have come in between. */
  readonly #withoutValue: { record: SourceRecord; print?: string }[] = [];
  /** Whether there was no room for a record that has no value. */
  hasTooManyWithoutValue = false;

  /** The highest value among the records that there was no room for. */
  #crowdedOut?: Value;

  constructor(
    saved: string[] = [],
    private readonly most = MOST_REMEMBERED,
  ) {
    for (const print of saved) this.#expected.set(print, (this.#expected.get(print) ?? 0) + 1);
  }

  /** Remembers the record, and tells whether it has yet to be delivered. */
  isNew(record: SourceRecord, value: Value | undefined): boolean {
    const print = this.#expected.size > 0 ? fingerprint(record) : undefined;
    if (value !== undefined) this.#recent.push({ record, value, print });
    else if (this.#withoutValue.length < this.most) this.#withoutValue.push({ record, print });
    else this.hasTooManyWithoutValue = true;
    if (this.#recent.length >= 2 * this.most) this.#makeRoom();
    const expected = print === undefined ? undefined : this.#expected.get(print);
    if (print === undefined || expected === undefined) return true;
    if (expected > 1) this.#expected.set(print, expected - 1);
    else this.#expected.delete(print);
    return false;
  }

  forgetBelow(floor: Value): void {
    this.#recent = this.#recent.filter(({ value }) => value >= floor);
    this.#makeRoom();
  }

  holdsAllFrom(floor: Value): boolean {
    return this.#crowdedOut === undefined || this.#crowdedOut < floor;
  }

  #makeRoom(): void {
    for (const { value } of this.#recent.splice(0, Math.max(0, this.#recent.length - this.most))) {
      if (this.#crowdedOut === undefined || value > this.#crowdedOut) this.#crowdedOut = value;
    }
  }

  /** A complete read has met every record that the API still has. */
  toState(isComplete: boolean): string[] {
    const met = [...this.#recent, ...this.#withoutValue];
    for (const entry of met) entry.print ??= fingerprint(entry.record);
    const awaited = isComplete ? [] : [...this.#expected].flatMap(([print, count]) => Array<string>(count).fill(print));
    return [...awaited.slice(-this.most), ...met.map(({ print }) => print as string)].sort();
  }
}
