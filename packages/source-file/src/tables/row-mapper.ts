import type { SourceRecord } from "connector/sdk";
import type { FileSettings } from "../config.js";
import { BadFile, type PartRequest } from "../part.js";
import { RecordReader } from "../values/record-reader.js";
import { fieldsOf } from "./header.js";
import { type DataRow, isBlank, isBlankRow, type Row, type Shortcut } from "./row.js";

/** Turns the rows under a header into records, refusing any whose cells may not be under their headings. */
export class RowMapper {
  readonly shortcut?: Shortcut;
  readonly #fields: string[];
  /** Copying this is quicker than adding keys one by one, and makes `__proto__` an ordinary field. */
  readonly #nulls: SourceRecord;
  readonly #reader: RecordReader;
  readonly #fewestCells: number;
  #firstRowLength?: number;

  constructor(
    private readonly header: Row,
    private rowNumber: number,
    settings: FileSettings,
    request: PartRequest,
  ) {
    this.#fields = fieldsOf(header);
    this.#nulls = Object.fromEntries(this.#fields.map((field) => [field, null]));
    this.#reader = new RecordReader(this.#fields, settings, "row", request);
    this.shortcut = this.#reader.plainLines?.delimited(this.#fields, String(header[0]));
    this.#fewestCells = settings.allow_short_rows ? 0 : header.findLastIndex((cell) => !isBlank(cell)) + 1;
  }

  /** Must be given every row in turn, so that it can number them. */
  records(rows: DataRow[]): SourceRecord[] {
    const fields = this.#fields;
    const records: SourceRecord[] = [];
    for (const row of rows) {
      this.rowNumber++;
      if (!Array.isArray(row)) {
        this.#firstRowLength ??= fields.length;
        records.push(row);
        continue;
      }
      if (isBlankRow(row) || this.#repeatsHeader(row)) continue;
      this.#firstRowLength ??= row.length;
      if (row.length !== fields.length) this.#checkLength(row);
      const record = { ...this.#nulls };
      for (let column = 0; column < fields.length; column++) {
        const cell = row[column];
        if (cell !== "" && cell !== undefined) record[fields[column] as string] = cell;
      }
      records.push(this.#reader.read(record, this.rowNumber));
    }
    return records;
  }

  /** Exports that were joined end to end repeat their header. With a single column, it might be a value. */
  #repeatsHeader(row: Row): boolean {
    const { header } = this;
    return row[0] === header[0] && header.length > 1 && header.every((cell, column) => cell === row[column]);
  }

  #checkLength(row: Row): void {
    const width = this.#fields.length;
    const fault = (advice: string): BadFile =>
      new BadFile(
        `row ${this.rowNumber} has ${row.length} cell${row.length === 1 ? "" : "s"} where the header has ${width}. ${advice}`,
      );
    if (row.length < this.#fewestCells)
      throw fault("The file may be cut off. If not, set footer_rows for a footer, or allow_short_rows: true");
    // Some exports end every row but the header with a separator.
    const isPadded = row.length === this.#firstRowLength && isBlankRow(row.slice(width));
    if (row.length > width && !isPadded)
      throw fault("Put quotes around a value that holds the separator, or set delimiter or header_row");
  }
}
