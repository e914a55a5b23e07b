import { rmSync } from "node:fs";
import type { DestinationTraits, Load, SpoolFile } from "connector/contracts";
import { CheckpointFile, MOST_BYTES_PER_UNIT } from "./checkpoint-file.js";
import type { EncodedRows, RowCounts } from "./row-encoder.js";

export function noRows(): RowCounts {
  return { rows: 0, flagged: 0, withoutCursor: 0, withoutKey: 0 };
}

function addCounts(total: RowCounts, more: RowCounts): void {
  total.rows += more.rows;
  total.flagged += more.flagged;
  total.withoutCursor += more.withoutCursor;
  total.withoutKey += more.withoutKey;
}

/** A stream's rows on their way to a commit. Only those that a checkpoint covers can leave. */
export class Spool {
  readonly #file: CheckpointFile;
  /** The full files before the open one. If a checkpoint covers any row, it covers all the rows in these. */
  #closed: SpoolFile[] = [];
  #closedBytes = 0;
  #closedRows = 0;
  #covered = noRows();
  #uncovered = noRows();
  #longestRow = 0;
  #hasNullKeys = false;
  #hasDeletes = false;

  constructor(
    directory: string,
    private readonly traits: DestinationTraits,
  ) {
    this.#file = new CheckpointFile(directory, ".csv");
  }

  get ready(): { rows: number; bytes: number } {
    const { rows } = this.#covered;
    return { rows, bytes: rows > 0 ? this.#closedBytes + this.#file.markedBytes : 0 };
  }

  /** How many more rows fill the open file. */
  get room(): number {
    return this.traits.closeFileAfter.rows - (this.#covered.rows + this.#uncovered.rows - this.#closedRows);
  }

  append(rows: EncodedRows): void {
    this.#file.append(rows.csv);
    addCounts(this.#uncovered, rows);
    this.#longestRow = Math.max(this.#longestRow, rows.longestRow * MOST_BYTES_PER_UNIT);
    this.#hasNullKeys ||= rows.hasNullKeys;
    this.#hasDeletes ||= rows.hasDeletes;
  }

  checkpoint(): void {
    this.#file.mark();
    addCounts(this.#covered, this.#uncovered);
    this.#uncovered = noRows();
  }

  /** Closes a full file, unless a commit might end inside it. Returns all that are closed. */
  rotate(): SpoolFile[] | undefined {
    const [covered, uncovered] = [this.#covered.rows, this.#uncovered.rows];
    const isFull = this.#file.bytes >= this.traits.closeFileAfter.bytes || this.room <= 0;
    if (!isFull || (covered > 0 && uncovered > 0)) return undefined;
    this.#file.mark();
    this.#closeAtMark(covered + uncovered);
    return this.#closed;
  }

  /** The caller removes the files. */
  take(): { load?: Load; counts: RowCounts } {
    const counts = this.#covered;
    if (counts.rows === 0) return { counts: noRows() };
    this.#closeAtMark(counts.rows);
    if (this.#closedRows !== counts.rows) throw new Error("a spool file was lost");
    const load = { files: this.#closed, hasNullKeys: this.#hasNullKeys, hasDeletes: this.#hasDeletes };
    [this.#closed, this.#closedBytes, this.#closedRows, this.#covered] = [[], 0, 0, noRows()];
    if (this.#uncovered.rows === 0) this.#hasNullKeys = this.#hasDeletes = false;
    return { load, counts };
  }

  end(): void {
    this.#file.rewind();
  }

  discard(): void {
    this.#file.discard();
    for (const { path } of this.#closed) rmSync(path, { force: true });
  }

  #closeAtMark(rowsBeforeMark: number): void {
    const bytes = this.#file.markedBytes;
    const path = this.#file.take();
    if (!path) return;
    const rows = rowsBeforeMark - this.#closedRows;
    this.#closed = [...this.#closed, { path, rows, longestRow: this.#longestRow, quote: this.traits.quote }];
    this.#closedBytes += bytes;
    this.#closedRows += rows;
    if (this.#file.bytes === 0) this.#longestRow = 0;
  }
}
