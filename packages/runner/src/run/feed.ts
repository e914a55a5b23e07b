import type { Batch, Checkpoint, Load, StreamRequest, TimeRange } from "connector/contracts";
import { extractionTime, type Read } from "../lifecycle/index.js";
import { archiveLines } from "../rows/archive-lines.js";
import { CheckpointFile } from "../rows/checkpoint-file.js";
import { type RowCounts, RowEncoder } from "../rows/row-encoder.js";
import { countOtherColumns } from "../rows/row-width.js";
import { Spool } from "../rows/spool.js";
import { mergesByHash } from "../stream-plan.js";
import type { Job } from "./job.js";
import type { Task } from "./task.js";

/** What a read has ready for one commit. */
export interface Delivery {
  task: Task;
  read: Read;
  load?: Load;
  /** Resolves once none of its files is on its way ahead. */
  sentAhead: Promise<void>;
  /** The same records, for the archive. */
  rawFile?: string;
  counts: RowCounts;
  /** How many records were left out as erased. */
  erased: number;
  checkpoint?: Checkpoint;
  isLast: boolean;
  window?: TimeRange;
  unread?: string;
}

/** Takes one read's batches to its spool, and remembers the last checkpoint among them. */
export class Feed {
  readonly request: StreamRequest;
  readonly #spool: Spool;
  readonly #raw?: CheckpointFile;
  readonly #archiveLines: ReturnType<typeof archiveLines>;
  readonly #encoder: RowEncoder;
  #rowsRead: number;
  #sentAhead: Promise<void> = Promise.resolve();
  #sendsAhead = true;
  #sending = 0;
  #unread?: string;
  #erased = { covered: 0, uncovered: 0 };
  #due?: Pick<Delivery, "checkpoint" | "isLast" | "window">;

  constructor(
    private readonly job: Job,
    readonly task: Task,
    readonly read: Read,
  ) {
    const { plan, workspace, rows } = task;
    const { fields, cursorField, cursorTime, deleteMarker } = plan;
    const key = plan.write === "append" ? [] : plan.key;
    const hashesRecords = mergesByHash(plan) || plan.write === "historical";
    const width = {
      orderFields: plan.order.map(({ field }) => field),
      otherColumns: countOtherColumns(task.table),
    };
    const shape = { fields, key, hashesRecords, cursorField, cursorTime, deleteMarker, ...width };
    const needsValues = Boolean(plan.privacy || job.archive || task.table.state.table.erasures);
    this.#encoder = new RowEncoder(shape, job.destination.traits, { needsValues });
    this.request = this.#encoder.prepare(read.request);
    this.#spool = new Spool(workspace.directory, this.#encoder.traits);
    this.#raw = job.archive && new CheckpointFile(workspace.directory, ".raw");
    this.#archiveLines = archiveLines(plan.strategy === "historical" ? plan : {}, job.startedAt);
    this.#rowsRead = rows;
  }

  /** What a commit would take now. */
  get ready(): { rows: number; bytes: number } {
    return this.#spool.ready;
  }

  get isSending(): boolean {
    return this.#sending > 0;
  }

  add({
    stream,
    records,
    extractedAt = extractionTime(this.task.table.state, Date.now()),
    progress,
    unread,
  }: Batch): void {
    this.#unread ??= unread;
    if (records.length > 0) {
      const iso = (time: number): string => new Date(Math.max(time, this.read.extractedSince ?? 0)).toISOString();
      const shared = Array.isArray(extractedAt) ? undefined : iso(extractedAt);
      const timeOf = (index: number): string => shared ?? iso((extractedAt as number[])[index] as number);
      // A source may yield a whole file at once, and a string has a size limit.
      for (let start = 0; start < records.length; ) {
        if (start > 0) this.sendAhead();
        const { room } = this.#spool;
        const end = start + (room > 0 ? Math.min(room, ROWS_AT_ONCE) : ROWS_AT_ONCE);
        const encoded = this.#encoder.encode(records.slice(start, end), (index) => timeOf(start + index));
        this.#spool.append(encoded);
        this.#raw?.append(this.#archiveLines(records.slice(start, start + encoded.rows)));
        start += encoded.rows;
      }
      this.#rowsRead += records.length;
    }
    this.job.connection.emit({ type: "progress", stream, rows: this.#rowsRead, share: progress });
  }

  countErased(): void {
    this.#erased.uncovered++;
  }

  checkpoint(checkpoint: Checkpoint, window: TimeRange | undefined): void {
    this.#due = { checkpoint, window, isLast: this.#due?.isLast ?? false };
    this.#mark();
  }

  complete(): void {
    this.#due = { ...this.#due, isLast: true };
    this.#mark();
  }

  /** Lets the destination get on with a full file, while the read goes on. */
  sendAhead(): void {
    const { destination } = this.job;
    const files = this.#spool.rotate();
    if (!files) return;
    this.#sending++;
    this.#sentAhead = this.#sentAhead
      .then(() => (this.#sendsAhead ? destination.sendAhead(this.task.table, files) : undefined))
      // The commit does the same work again, and reports what is wrong.
      .catch(() => {
        this.#sendsAhead = false;
      })
      .finally(() => this.#sending--);
  }

  /** With `onlyWhole`, nothing leaves until the stream is complete. */
  take(onlyWhole: boolean): Delivery | undefined {
    const due = this.#due;
    if (!due || (onlyWhole && !due.isLast)) return undefined;
    this.#due = undefined;
    const erased = this.#erased.covered;
    this.#erased.covered = 0;
    return {
      task: this.task,
      read: this.read,
      ...due,
      erased,
      unread: this.#unread,
      ...this.#spool.take(),
      sentAhead: this.#sentAhead,
      rawFile: this.#raw?.take(),
    };
  }

  /** The read has ended, so no checkpoint will cover the rest. */
  end(): void {
    this.#spool.end();
    this.#raw?.rewind();
  }

  async discard(): Promise<void> {
    this.#sendsAhead = false;
    await this.#sentAhead;
    this.#spool.discard();
    this.#raw?.discard();
  }

  #mark(): void {
    this.#erased = { covered: this.#erased.covered + this.#erased.uncovered, uncovered: 0 };
    this.#spool.checkpoint();
    this.#raw?.mark();
  }
}

const ROWS_AT_ONCE = 250;
