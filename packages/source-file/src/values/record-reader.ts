import { type ColumnType, type Field, parseJson, type SourceRecord, type StreamPrivacy } from "connector/sdk";
import { findField, requireField } from "../column-names.js";
import type { FileSettings } from "../config.js";
import { BadFile } from "../part.js";
import { Ambiguous } from "./ambiguity.js";
import { numberReader } from "./numbers.js";
import { timeReader } from "./times.js";

interface ValueReader {
  /** Respells a value as the runner takes it. Undefined leaves it as written, for the runner to flag. */
  read(text: string): unknown;
  /** A lookahead that refuses the plain spellings which `read` would, for now, change, refuse or learn from. */
  guard?(): string;
}

const NEVER = "(?!)";

const BOOLEANS = new Map([
  ...["true", "t", "yes", "y", "1"].map((word) => [word, true] as const),
  ...["false", "f", "no", "n", "0"].map((word) => [word, false] as const),
]);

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
      return { read: (text) => BOOLEANS.get(text.toLowerCase()) };
    case "timestamp":
      return { read: timeReader(settings, true) };
    case "date":
    case "local_timestamp":
      // Under yyyy-dd-MM, what looks like ISO is another day.
      return {
        read: timeReader(settings, false),
        guard: () => (settings.date_format && settings.date_format !== "yyyy-MM-dd" ? NEVER : ""),
      };
    default:
      return numberReader(settings.decimal_mark);
  }
}

/** Reads the declared columns of one file as people write them. */
export class RecordReader {
  readonly #columns: (ValueReader & { field: string })[] = [];
  readonly #types = new Map<string, ColumnType>();
  readonly #trims: boolean;

  constructor(
    fields: string[],
    settings: FileSettings,
    private readonly unit: "row" | "line",
    private readonly privacy: StreamPrivacy | undefined,
  ) {
    const excluded = privacy?.excluded.map((name) => findField(name, fields));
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

  /** Changes whenever what `guard` gives does. */
  get guards(): string {
    return this.#columns.map(({ guard }) => guard?.()).join();
  }

  /** A lookahead that refuses any plain value of the field that `read` needs to see. */
  guard({ name, type }: Field): string {
    if (this.#trims || type !== (this.#types.get(name) ?? "string")) return NEVER;
    return this.#columns.find(({ field }) => field === name)?.guard?.() ?? "";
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
        const fault = this.privacy ? `its value ${error.withoutValues}` : `"${text}" ${error.message}`;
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
