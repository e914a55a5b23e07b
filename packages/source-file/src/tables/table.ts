import { requireField } from "../column-names.js";
import type { FileSettings } from "../config.js";
import { BadFile, type Part } from "../part.js";
import { Footer } from "./footer.js";
import { countUnitRows, fieldsOf, findHeader } from "./header.js";
import { type DataRow, isBlank, isBlankRow, type Row, type Shortcut } from "./row.js";
import { RowMapper } from "./row-mapper.js";

const SAMPLED_ROWS = 100;

/** Rows under a header: CSV, TSV or a sheet. */
export function tablePart(
  label: string,
  rows: (signal: AbortSignal, shortcut?: () => Shortcut | undefined) => AsyncIterable<DataRow[]>,
  settings: FileSettings,
  log: (message: string) => void,
): Part {
  const sampleSize = SAMPLED_ROWS + (settings.header_row ?? 0) + (settings.unit_rows ?? 0);
  const batches = (signal: AbortSignal, shortcut?: () => Shortcut | undefined): AsyncIterable<DataRow[]> =>
    withFirstOfAtLeast(sampleSize, rows(signal, shortcut));
  const headerOf = (first: Row[]): number => findHeader(first.slice(0, sampleSize), settings);
  return {
    label,
    async fieldNames(signal) {
      let first: Row[] = [];
      for await (first of batches(signal) as AsyncIterable<Row[]>) break;
      const index = headerOf(first);
      const table = first.slice(index, sampleSize);
      // A separator at the end of each row makes a column with neither a heading nor a value.
      const fields = fieldsOf(first[index] as Row).filter((_, column) => table.some((row) => !isBlank(row[column])));
      const declared = Object.keys(settings.columns);
      for (const name of declared) requireField(name, fields);
      // Any few lines of text would pass for a table of one column.
      if (settings.url && fields.length === 1 && declared.length === 0)
        throw new BadFile("it has only one column, as an error message would. If that is right, declare it in columns");
      return fields;
    },
    isOpen: false,
    async *records(signal, request) {
      const footer = new Footer(settings.footer_rows);
      let mapper: RowMapper | undefined;
      for await (let batch of batches(signal, () => mapper?.shortcut)) {
        if (!mapper) {
          // There is no shortcut until there is a mapper, so these are all parsed.
          const first = batch as Row[];
          const index = headerOf(first);
          if (settings.header_row === undefined && !batch.slice(0, index).every(isBlankRow))
            log(`${label}: row ${index + 1} is taken as the header, and what is above it is left out`);
          const firstData = index + 1 + countUnitRows(first[index + 1], settings);
          mapper = new RowMapper(first[index] as Row, firstData, settings, request);
          batch = batch.slice(firstData);
        }
        yield mapper.records(footer.release(batch));
      }
      if (mapper) yield mapper.records(footer.finish());
    },
  };
}

/** There is always a first batch, and it is shorter than `size` only if the table is. */
async function* withFirstOfAtLeast<Item>(size: number, batches: AsyncIterable<Item[]>): AsyncGenerator<Item[]> {
  let first: Item[] | undefined = [];
  for await (const batch of batches) {
    const rows: Item[] = first ? first.concat(batch) : batch;
    first = first && rows.length < size ? rows : undefined;
    if (!first) yield rows;
  }
  if (first) yield first;
}
