import { type PlainLines, plainLinesOf, type Unchanged } from "connector/plain-lines";
import {
  type ColumnType,
  cellValue,
  type Field,
  parseJson,
  type SourceRecord,
  type StreamPrivacy,
} from "connector/sdk";
import { findField, requireField } from "../column-names.js";
import type { FileSettings } from "../config.js";
import { BadFile, type PartRequest } from "../part.js";
import { Ambiguous } from "./ambiguity.js";
import { numberReader } from "./numbers.js";
import { timeReader } from "./times.js";

interface ValueReader {
  /** Respells a value as the runner takes it. Undefined leaves it as written, for the runner to flag. */
  read(text: string): unknown;
  /** The usual spellings that `read` would not, for now, change, refuse or learn from. Default: all. */
  unchanged?(): Unchanged;
}

const BOOLEAN_WORDS = new Map([
  ...["t", "yes", "y", "1"].map((word) => [word, "true"] as const),
  ...["f", "no", "n", "0"].map((word) => [word, "false"] as const),
]);

function readBoolean(text: string): boolean | undefined {
  const value = cellValue(BOOLEAN_WORDS.get(text.toLowerCase()) ?? text, "boolean");
  return typeof value === "boolean" ? value : undefined;
}

function readJson(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

function readerFor(type: Exclude<ColumnType, "string">, settings: FileSettings): ValueReader {
  switch (type) {
    case "json":
      return { read: readJson };
    case "boolean":
      return { read: readBoolean };
    case "timestamp":
      return { read: timeReader(settings, true) };
    case "date":
    case "local_timestamp":
      // Under yyyy-dd-MM, what looks like ISO is another day.
      return {
        read: timeReader(settings, false),
        unchanged: () => (settings.date_format && settings.date_format !== "yyyy-MM-dd" ? "none" : "all"),
      };
    default:
      return numberReader(settings.decimal_mark);
  }
}

/** Reads the declared columns of one file as people write them. */
export class RecordReader {
  /** Finds the lines that need not be parsed or given to `read`. */
  readonly plainLines?: PlainLines;
  readonly #privacy?: StreamPrivacy;
  readonly #columns: (ValueReader & { field: string })[] = [];
  readonly #types = new Map<string, ColumnType>();
  readonly #trims: boolean;

  constructor(
    fields: string[],
    settings: FileSettings,
    private readonly unit: "row" | "line",
    request: PartRequest,
  ) {
    this.#privacy = request.privacy;
    // The file's name is added to each record, which takes a parsed one.
    if (!settings.file_column) this.plainLines = plainLinesOf(request, (field) => this.#unchanged(field));
    const excluded = request.privacy?.excluded.map((name) => findField(name, fields));
    this.#trims = settings.trim;
    for (const [name, type] of Object.entries(settings.columns)) {
      const field = requireField(name, fields);
      this.#types.set(field, type);
      if (excluded?.includes(field)) continue;
      // A string on a line of JSON is already the JSON value that it should be.
      if (type === "string" || (type === "json" && unit === "line")) continue;
      this.#columns.push({ field, ...readerFor(type, settings) });
    }
  }

  #unchanged({ name, type }: Field): Unchanged {
    if (this.#trims || type !== (this.#types.get(name) ?? "string")) return "none";
    return this.#columns.find(({ field }) => field === name)?.unchanged?.() ?? "all";
  }

  /** Changes the record in place. */
  read(record: SourceRecord, position: number): SourceRecord {
    if (this.#trims) trimText(record);
    for (const { field, read } of this.#columns) {
      const value = record[field];
      if (typeof value !== "string") continue;
      const text = value.trim();
      try {
        record[field] = text === "" ? null : (read(text) ?? value);
      } catch (error) {
        if (!(error instanceof Ambiguous)) throw error;
        const fault = this.#privacy ? `its value ${error.withoutValues}` : `"${text}" ${error.message}`;
        throw new BadFile(`${this.unit} ${position}, column "${field}": ${fault}`);
      }
    }
    return record;
  }
}

function trimText(record: SourceRecord): void {
  for (const field in record) {
    const value = record[field];
    if (typeof value === "string") record[field] = value.trim() || null;
  }
}
