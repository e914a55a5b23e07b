import { fingerprint, type Json, type SourceRecord } from "connector/contracts";
import { tooManyUndated } from "../cursors/highest-value.js";

const MOST_REMEMBERED = 10_000;

/**
 * A record with no usable time belongs to no window, so any request may return it. An appending stream must get it once,
 * so the state lists the fingerprints of those that were delivered.
 */
export class UndatedRecords {
  /** The one met longest ago comes first. */
  readonly #delivered: Set<string>;
  readonly #metInThisRead = new Set<string>();
  readonly #prints = new WeakMap<SourceRecord, string>();

  constructor(
    state: Json,
    private readonly field: string,
    private readonly isUndated: (record: SourceRecord) => boolean,
  ) {
    this.#delivered = new Set((state as { undated?: string[] } | null)?.undated);
  }

  /** Notes the undated records of one request. Identical ones are numbered, so that two stay two. */
  async *note(pages: AsyncIterable<SourceRecord[]>): AsyncGenerator<SourceRecord[]> {
    const counts = new Map<string, number>();
    for await (const page of pages) {
      yield page.map((record) => {
        if (!this.isUndated(record)) return record;
        const [print, copy] = [fingerprint(record), { ...record }];
        const earlier = counts.get(print) ?? 0;
        counts.set(print, earlier + 1);
        this.#prints.set(copy, earlier === 0 ? print : `${print}${earlier}`);
        return copy;
      });
    }
  }

  /** Call it as records are delivered, so that a checkpoint lists only those that it covers. */
  isNew(record: SourceRecord): boolean {
    const print = this.#prints.get(record);
    if (print === undefined) return true;
    if (this.#metInThisRead.add(print).size > MOST_REMEMBERED) throw tooManyUndated(this.field);
    const wasDelivered = this.#delivered.delete(print);
    this.#delivered.add(print);
    return !wasDelivered;
  }

  toState(): { undated?: string[] } {
    return this.#delivered.size > 0 ? { undated: [...this.#delivered].slice(-MOST_REMEMBERED) } : {};
  }
}
