import {
  ConnectorError,
  type DestinationTraits,
  SOURCE_CHANGES,
  type SourceRecord,
  type StreamRequest,
} from "connector/contracts";
import { offerPlainLines, PlainRow } from "connector/plain-lines";
import { cellWriters } from "./cells.js";
import { cursorTimeCell } from "./cursor-cells.js";
import { isDelete } from "./delete-marker.js";
import { LARGEST_RECORD, SURELY_SMALL_LENGTH } from "./limits.js";
import { type Change, MetaCells } from "./meta-cells.js";
import { type CellWriter, Misfit } from "./misfit.js";
import { recordHash } from "./record-hash.js";
import type { RowShape } from "./row-shape.js";
import { mayOverflow, type Narrower, narrower, TOO_WIDE } from "./row-width.js";

export interface RowCounts {
  rows: number;
  /** Rows with something in `_meta`. */
  flagged: number;
  withoutCursor: number;
  withoutKey: number;
}

export interface EncodedRows extends RowCounts {
  csv: string;
  /** In UTF-16 units. */
  longestRow: number;
  hasNullKeys: boolean;
  hasDeletes: boolean;
}

const ENOUGH_CSV = 500_000;

interface Slot {
  index: number;
  write: CellWriter;
}

/** Turns records into the CSV rows that `SpoolFile` describes. */
export class RowEncoder {
  /** The destination's, with the quote that these rows use. */
  readonly traits: DestinationTraits;
  readonly #takesPlainLines: boolean;
  readonly #slots: Map<string, Slot>;
  readonly #lastFields: string[] = [];
  readonly #lastSlots: (Slot | undefined)[] = [];
  readonly #blank: string[];
  readonly #commas: string[];
  readonly #json: CellWriter;
  readonly #meta: MetaCells;
  readonly #narrow?: Narrower;
  readonly #keyIndexes: number[];
  readonly #cursorIndex: number;
  #sequence = 0;

  /** `needsValues` says that something else, such as the archive, reads the records' values. */
  constructor(
    private readonly shape: RowShape,
    destination: DestinationTraits,
    { needsValues }: { needsValues: boolean },
  ) {
    this.#takesPlainLines = !needsValues && canSkipValues(shape, destination);
    const traits: DestinationTraits = this.#takesPlainLines ? { ...destination, quote: '"' } : destination;
    this.traits = traits;
    const writers = cellWriters(traits);
    const names = shape.fields.map(({ name }) => name);
    this.#slots = new Map(
      shape.fields.map((field, index) => [
        field.name,
        { index, write: cursorTimeCell(field, shape, writers[field.type]) ?? writers[field.type] },
      ]),
    );
    this.#blank = names.map(() => "");
    this.#commas = Array.from({ length: names.length + 1 }, (_, count) => ",".repeat(count));
    this.#json = writers.json;
    this.#meta = new MetaCells(traits);
    this.#narrow = narrower(shape, traits);
    this.#keyIndexes = shape.key.map((field) => names.indexOf(field));
    this.#cursorIndex = shape.cursorField === undefined ? -1 : names.indexOf(shape.cursorField);
  }

  /** The request to send to the source whose records this will encode. */
  prepare(request: StreamRequest): StreamRequest {
    if (!this.#takesPlainLines) return request;
    const { fields, key, cursorField } = this.shape;
    return offerPlainLines(request, {
      fields,
      // Rows that lack a key or a cursor have to be counted and marked.
      required: cursorField === undefined ? key : [...key, cursorField],
      longestLine: SURELY_SMALL_LENGTH,
      missingCharacters: this.traits.missingCharacters?.(),
    });
  }

  /** Encodes records from the start of the list, until the CSV is `ENOUGH_CSV` long. `extractedAt` gives each one's ISO time. */
  encode(records: SourceRecord[], extractedAt: (index: number) => string): EncodedRows {
    const out: EncodedRows = {
      csv: "",
      rows: 0,
      flagged: 0,
      withoutCursor: 0,
      withoutKey: 0,
      longestRow: 0,
      hasNullKeys: false,
      hasDeletes: false,
    };
    for (; out.rows < records.length && out.csv.length < ENOUGH_CSV; out.rows++) {
      const record = records[out.rows] as SourceRecord;
      const row =
        record instanceof PlainRow
          ? record.csv + this.#plainEnd(extractedAt(out.rows))
          : this.#row(record, extractedAt(out.rows), out);
      if (row.length > LARGEST_RECORD) {
        throw new ConnectorError(
          "fatal",
          `record ${this.#sequence} of this read is over the limit of ${LARGEST_RECORD} characters; leave a field out with exclude_columns`,
        );
      }
      if (row.length > out.longestRow) out.longestRow = row.length;
      out.csv += row;
    }
    return out;
  }

  #row(record: SourceRecord, extractedAt: string, out: EncodedRows): string {
    if (typeof record !== "object" || record === null || Array.isArray(record)) {
      throw new ConnectorError(
        "fatal",
        `Record ${this.#sequence + 1} is not an object but ${record === null ? "null" : Array.isArray(record) ? "an array" : `of type ${typeof record}`}`,
      );
    }
    const cells = this.#blank.slice();
    let changes = (record as { [SOURCE_CHANGES]?: Change[] })[SOURCE_CHANGES];
    let extra: SourceRecord | undefined;
    let position = 0;
    for (const field in record) {
      const slot = this.#slotOf(field, position++);
      const value = record[field];
      if (value === null || value === undefined) continue;
      if (slot === undefined) {
        extra ??= Object.create(null) as SourceRecord;
        extra[field] = value;
        continue;
      }
      const cell = slot.write(value);
      if (typeof cell === "string") {
        cells[slot.index] = cell;
      } else {
        cells[slot.index] = cell.cell;
        changes = [...(changes ?? []), this.#meta.describe(field, value, cell)];
      }
    }

    const overflow = this.#narrow?.(cells);
    if (overflow?.length)
      changes = (changes ?? []).concat(overflow.map((field) => this.#meta.describe(field, record[field], TOO_WIDE)));

    let extraCell = extra ? this.#json(extra) : "";
    if (extraCell instanceof Misfit) {
      changes = [...(changes ?? []), this.#meta.describe("_extra", extra, extraCell)];
      extraCell = extraCell.cell;
    }
    if (changes) out.flagged++;
    if (this.#cursorIndex >= 0 && cells[this.#cursorIndex] === "") out.withoutCursor++;
    const { hashesRecords, deleteMarker } = this.shape;
    const keyHash = this.#keyHash(record, cells, changes, out);
    const hash = hashesRecords ? recordHash(record) : "";
    const deleted = deleteMarker !== undefined && isDelete(record, deleteMarker) ? "true" : "";
    if (deleted) out.hasDeletes = true;
    return `${this.#joined(cells)}${extractedAt},${changes ? this.#meta.write(changes) : ""},${extraCell},${keyHash},${hash},${deleted},${this.#sequence++}\n`;
  }

  /** Records mostly have their keys in one order, so the last record's answer is tried first. */
  #slotOf(field: string, position: number): Slot | undefined {
    if (this.#lastFields[position] !== field) {
      this.#lastFields[position] = field;
      this.#lastSlots[position] = this.#slots.get(field);
    }
    return this.#lastSlots[position];
  }

  /** Each cell and its comma. Quicker than `join`, which copies every cell once more. */
  #joined(cells: string[]): string {
    let row = "";
    let commasDue = 0;
    for (const cell of cells) {
      if (cell !== "") {
        row += this.#commas[commasDue] + cell;
        commasDue = 0;
      }
      commasDue++;
    }
    return row + this.#commas[commasDue];
  }

  #plainEnd(extractedAt: string): string {
    return `,${extractedAt},,,,,,${this.#sequence++}\n`;
  }

  /** A hash that tells records apart when their key columns cannot: the whole key is null, or part of it did not fit. */
  #keyHash(record: SourceRecord, cells: string[], changes: Change[] | undefined, out: EncodedRows): string {
    let nulls = 0;
    for (const index of this.#keyIndexes) if (cells[index] === "") nulls++;
    if (nulls === 0 && !changes) return "";
    const { key } = this.shape;
    out.hasNullKeys ||= nulls > 0;
    if (changes?.some(({ field }) => key.includes(field))) return recordHash(key.map((field) => record[field]));
    if (nulls === 0 || nulls < key.length) return "";
    out.withoutKey++;
    return recordHash(record);
  }
}

/** Whether a row can be written without reading its values. */
function canSkipValues(shape: RowShape, traits: DestinationTraits): boolean {
  const { fields, hashesRecords, deleteMarker } = shape;
  if (hashesRecords || deleteMarker !== undefined || mayOverflow(shape, traits)) return false;
  return fields.length > 0 && fields.every(({ type }) => type !== "json");
}
