import {
  type ColumnType,
  ConnectorError,
  type Page,
  type SourceContext,
  type Stream,
  type StreamInfo,
  type StreamPrivacy,
} from "connector/sdk";
import { findField } from "./column-names.js";
import type { FileSettings } from "./config.js";
import { BadFile, type Part, type PartRequest } from "./part.js";

/** Reads its parts whole, in order. It gives no checkpoint, so a fault anywhere leaves the table as it was. */
export class FileStream implements Stream {
  constructor(
    private readonly settings: FileSettings,
    private readonly parts: () => Promise<Part[]>,
    private readonly context: SourceContext,
  ) {}

  async describe(): Promise<StreamInfo> {
    const { columns, file_column, sheet } = this.settings;
    const types = new Map<string, ColumnType>();
    const parts = await this.parts();
    for (const part of parts) {
      const names = await part.fieldNames(this.context.signal).catch((error: unknown) => {
        throw located(error, part);
      });
      if (file_column && findField(file_column, names) !== undefined)
        throw located(new BadFile(`it already has a column "${file_column}". Choose another file_column`), part);
      for (const name of names) if (!types.has(name)) types.set(name, "string");
      for (const [wanted, type] of Object.entries(columns)) types.set(findField(wanted, names) ?? wanted, type);
    }
    if (file_column) types.set(file_column, "string");
    return {
      fields: [...types].map(([name, type]) => ({ name, type })),
      primaryKey: [],
      jsonSchema: () => ({ additionalProperties: parts.some(({ isOpen }) => isOpen) }),
      // People clear old rows out of a sheet, and the table should keep them.
      defaultStrategy: sheet ? "incremental" : "full_refresh",
      spellsByType: true,
      mayBeEmpty: this.settings.allow_empty,
    };
  }

  async check(privacy: StreamPrivacy | undefined): Promise<void> {
    for await (const { records } of this.read({ privacy }, this.context.signal)) if (records.length > 0) return;
  }

  async *read(request: PartRequest, signal: AbortSignal): AsyncGenerator<Page> {
    const { file_column, allow_empty } = this.settings;
    for (const part of await this.parts()) {
      try {
        let isEmpty = true;
        for await (const records of part.records(signal, request)) {
          if (file_column) for (const record of records) record[file_column] = part.label;
          isEmpty &&= records.length === 0;
          yield { records };
        }
        if (isEmpty && !allow_empty)
          throw new BadFile("it has no rows, as after a failed export. If that can be right, set allow_empty: true");
      } catch (error) {
        throw located(error, part);
      }
    }
  }
}

function located(error: unknown, { label }: Part): unknown {
  return error instanceof ConnectorError
    ? new ConnectorError(error.kind, `${label}: ${error.message}`, { cause: error })
    : error;
}
