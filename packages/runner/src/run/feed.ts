import type { Batch, Checkpoint, Load, StreamRequest, TimeRange } from "connector/contracts";
import { extractionTime } from "../lifecycle/clock.js";
import type { Route } from "../lifecycle/reads.js";
import { mergesByHash } from "../plan.js";
import { archiveLines } from "../rows/archive-lines.js";
import { CheckpointFile } from "../rows/checkpoint-file.js";
import { type RowCounts, RowEncoder } from "../rows/row-encoder.js";
import { countOtherColumns } from "../rows/row-width.js";
import { Spool } from "../rows/spool.js";
import type { Job } from "./job.js";

/** What a route has ready for one commit. */
export interface Delivery {
  route: Route;
  load?: Load;
  /** Resolves once none of its files is on its way ahead. */
  sentAhead: Promise<void>;
  /** The same records, for the archive. */
  rawFile?: string;
  counts: RowCounts;
  checkpoint?: Checkpoint;
  complete: boolean;
  window?: TimeRange;
}

/** Takes one route's batches to its spool, and remembers the last checkpoint among them. */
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
  #due?: Pick<Delivery, "checkpoint" | "complete" | "window">;

  constructor(
    private readonly job: Job,
    readonly route: Route,
  ) {
    const { plan, workspace, rows } = route.task;
    const { fields, cursorField, cursorTime, deleteMarker } = plan;
    const key = plan.write === "append" ? [] : plan.key;
    const hashesRecords = mergesByHash(plan) || plan.write === "historical";
    const width = {
      orderFields: plan.order.map(({ field }) => field),
      otherColumns: countOtherColumns(route.task.table),
    };
    const shape = { fields, key, hashesRecords, cursorField, cursorTime, deleteMarker, ...width };
    const needsValues = Boolean(plan.privacy || job.archive);
    this.#encoder = new RowEncoder(shape, job.destination.traits, { needsValues });
    this.request = this.#encoder.prepare(route.request);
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

  add({ stream, records, extractedAt = extractionTime(this.route.task.table.state), progress }: Batch): void {
    if (records.length > 0) {
      const iso = (time: number): string => new Date(Math.max(time, this.route.extractedSince ?? 0)).toISOString();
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

  checkpoint(checkpoint: Checkpoint, window: TimeRange | undefined): void {
    this.#due = { checkpoint, window, complete: this.#due?.complete ?? false };
    this.#mark();
  }

  complete(): void {
    this.#due = { ...this.#due, complete: true };
    this.#mark();
  }

  /** Lets the destination get on with a full file, while the read goes on. */
  sendAhead(): void {
    const { destination } = this.job;
    const files = this.#spool.rotate();
    if (!files) return;
    this.#sending++;
    this.#sentAhead = this.#sentAhead
      .then(() => (this.#sendsAhead ? destination.sendAhead(this.route.task.table, files) : undefined))
      // The commit does the same work again, and reports what is wrong.
      .catch(() => {
        this.#sendsAhead = false;
      })
      .finally(() => this.#sending--);
  }

  /** With `onlyWhole`, nothing leaves until the stream is complete. */
  take(onlyWhole: boolean): Delivery | undefined {
    const due = this.#due;
    if (!due || (onlyWhole && !due.complete)) return undefined;
    this.#due = undefined;
    return { route: this.route, ...due, ...this.#spool.take(), sentAhead: this.#sentAhead, rawFile: this.#raw?.take() };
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
    this.#spool.checkpoint();
    this.#raw?.mark();
  }
}

const ROWS_AT_ONCE = 250;
