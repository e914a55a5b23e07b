import type { Json, TimeRange } from "connector/contracts";
import { isoTime } from "../time.js";

/** What has been read of one partition. */
export interface Coverage {
  covered: TimeRange[];
  /** Where an interrupted window goes on. Its overlap has been read, and is not read again. */
  resumeAt?: number;
  /** Changes to covered records have been read up to here. */
  changedUntil?: number;
  /** An appending stream's last read took no date-only record of a day that had not ended. 0.1.0 did take them. */
  waitsForDayEnd?: true;
}

type StoredCoverage = { covered: [string, string][]; resumeAt?: string; changedUntil?: string; waitsForDayEnd?: true };

/** The state of a window cursor: the coverage of each partition, by its id. */
export class CoverageMap {
  // Kept in stored form, so that a checkpoint converts only the partitions that moved.
  readonly #stored: Map<string, StoredCoverage>;

  constructor(state: Json) {
    const { partitions = {} } = (state ?? {}) as { partitions?: Record<string, StoredCoverage> };
    this.#stored = new Map(Object.entries(partitions));
  }

  get(partition: string): Coverage {
    const { covered = [], resumeAt, changedUntil, waitsForDayEnd } = this.#stored.get(partition) ?? {};
    return {
      covered: covered.map(([from, to]): TimeRange => [Date.parse(from), Date.parse(to)]),
      resumeAt: resumeAt === undefined ? undefined : Date.parse(resumeAt),
      changedUntil: changedUntil === undefined ? undefined : Date.parse(changedUntil),
      waitsForDayEnd,
    };
  }

  set(partition: string, { covered, resumeAt, changedUntil, waitsForDayEnd }: Coverage): void {
    this.#stored.set(partition, {
      covered: covered.map(([from, to]): [string, string] => [isoTime(from), isoTime(to)]),
      resumeAt: resumeAt === undefined ? undefined : isoTime(resumeAt),
      changedUntil: changedUntil === undefined ? undefined : isoTime(changedUntil),
      waitsForDayEnd,
    });
  }

  /** The end of the partition that is furthest behind, among those that have begun. */
  position(partitions: string[]): string | undefined {
    const ends = partitions.flatMap((partition) => this.#stored.get(partition)?.covered.at(-1)?.[1] ?? []);
    return ends.length === 0 ? undefined : ends.reduce((a, b) => (Date.parse(a) <= Date.parse(b) ? a : b));
  }

  toState(): { partitions: Json } {
    return { partitions: Object.fromEntries(this.#stored) };
  }
}
