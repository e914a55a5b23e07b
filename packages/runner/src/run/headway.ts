import { type Checkpoint, ExactNumber, type SourceRecord } from "connector/contracts";
import type { Read } from "../lifecycle/index.js";
import { recordHash } from "../rows/record-hash.js";
import type { StreamPlan } from "../stream-plan.js";

// One new record settles the question. The rest are noted so that a later attempt cannot pass them off as new.
const MOST_NOTED_IN_A_READ = 10_000;
const MOST_REMEMBERED = 500_000;
// Sources round their times.
const ROUNDING = 2000;

/**
 * Tells a task's real headway from a source that goes round in circles. A cursor that moves proves nothing, since it
 * may be the time of day. Headway is a commit of records that the job has not committed before, or of a further window.
 */
export class Headway {
  /** Grows with each commit that makes headway. */
  steps = 0;
  readonly #committed = new Set<number>();
  /** Records of this read that look new, with their place in it. */
  #uncommitted: { row: number; id: number }[] = [];
  #reads = 0;
  #rowsRead = 0;
  #rowsCommitted = 0;
  #noted = 0;
  #hasFixedEnd = false;

  constructor(
    private readonly plan: StreamPlan,
    private readonly jobStartedAt: number,
  ) {}

  startRead({ request, lane }: Read): void {
    if (this.#committed.size > MOST_REMEMBERED) this.#committed.clear();
    this.#reads++;
    this.#uncommitted = [];
    this.#rowsRead = this.#rowsCommitted = this.#noted = 0;
    this.#hasFixedEnd = this.plan.cursorKind === "window" && request.now <= this.jobStartedAt;
    this.#remember(idOf({ lane, state: request.state }));
  }

  read(records: SourceRecord[]): void {
    // A first read has nothing to repeat, so it is spared the work on each record.
    const first = this.#reads === 1 ? Math.max(0, records.length - 1) : 0;
    for (let index = first; index < records.length && this.#noted < MOST_NOTED_IN_A_READ; index++) {
      const id = this.#identify(records[index] as SourceRecord);
      if (id === undefined || this.#committed.has(id)) continue;
      this.#uncommitted.push({ row: this.#rowsRead + index, id });
      this.#noted++;
    }
    this.#rowsRead += records.length;
  }

  committed({ lane }: Read, rows: number, checkpoint: Checkpoint | undefined, isComplete: boolean): void {
    this.#rowsCommitted += rows;
    const covered = this.#uncommitted.findLastIndex(({ row }) => row < this.#rowsCommitted) + 1;
    for (const { id } of this.#uncommitted.splice(0, covered)) this.#remember(id);
    const hasNewRecords = covered > 0 || (this.#reads === 1 && rows > 0);
    const hasMoved = checkpoint !== undefined && this.#remember(idOf({ lane, state: checkpoint.state }));
    if (hasNewRecords ? hasMoved || isComplete : hasMoved && this.#hasFixedEnd) this.steps++;
  }

  /** Returns whether it is new. */
  #remember(id: number): boolean {
    return this.#committed.size < this.#committed.add(id).size;
  }

  /** Undefined for a record that changed after the job began: a busy source has some at every attempt. */
  #identify(record: SourceRecord): number | undefined {
    const { key, cursorField } = this.plan;
    const cursor = cursorField === undefined ? undefined : record[cursorField];
    if (this.#isDuringJob(cursor)) return undefined;
    const keyValues = key.map((field) => record[field] ?? null);
    const values = keyValues.some((value) => value !== null) ? [...keyValues, cursor] : Object.values(record);
    return idOf(values.filter((value) => !this.#isDuringJob(value)));
  }

  #isDuringJob(value: unknown): boolean {
    return timesIn(value).some((time) => time >= this.jobStartedAt - ROUNDING && time <= Date.now() + ROUNDING);
  }
}

/** The instants that a value might stand for. */
function timesIn(value: unknown): number[] {
  if (typeof value === "string" && /^\d{4}-\d\d-\d\d/.test(value)) return [Date.parse(value), Date.parse(`${value}Z`)];
  const isNumeric = typeof value !== "object" || value instanceof Date || value instanceof ExactNumber;
  return isNumeric ? [Number(value), Number(value) * 1000] : [];
}

/** A number takes less memory than a hash's text. */
function idOf(value: unknown): number {
  return Number.parseInt(recordHash(value).slice(0, 13), 16);
}
