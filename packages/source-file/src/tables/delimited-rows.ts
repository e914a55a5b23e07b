import type { ParsedChunk } from "connector/plain-lines";
import Papa from "papaparse";
import { LONGEST_ROW } from "../bytes/text.js";
import { BadFile } from "../part.js";
import { findDelimiter, withoutSpacing } from "./delimiter.js";
import type { DataRow, Shortcut } from "./row.js";

/** Parses text that starts a row. */
type ChunkParser = (text: string, isLast: boolean) => ParsedChunk;

const JSON_OPENING = /^\s*(?:\[\s*)?\{\s*"/;

/** Every row of CSV or TSV, blank ones too, a chunk at a time. Papa's stream would hand them over one by one. */
export async function* delimitedRows(
  text: AsyncIterable<string>,
  delimiter: string | undefined,
  quotes: boolean,
  shortcut?: () => Shortcut | undefined,
): AsyncGenerator<DataRow[]> {
  let parser: ChunkParser | undefined;
  let rowsBefore = 0;
  let pending = "";
  let leftOver = 0;

  const parse = (parseChunk: ChunkParser, isLast: boolean): DataRow[] => {
    const { rows, fault, rest } = parseChunk(pending, isLast);
    if (fault) throw quotingFault(rowsBefore + fault.row + 1, fault.isUnclosed);
    pending = rest;
    leftOver = pending.length;
    rowsBefore += rows.length;
    return rows;
  };

  for await (const chunk of text) {
    parser ??= parserFor(chunk, delimiter, quotes, shortcut);
    pending += chunk;
    // Waiting for twice as much keeps a very long row from costing quadratic time.
    if (pending.length >= 2 * leftOver) yield parse(parser, false);
    if (leftOver > LONGEST_ROW) throw quotingFault(rowsBefore + 1, true);
  }
  if (parser) yield parse(parser, true);
}

function parserFor(
  opening: string,
  delimiter: string | undefined,
  quotes: boolean,
  shortcut?: () => Shortcut | undefined,
): ChunkParser {
  if (JSON_OPENING.test(opening))
    throw new BadFile("it holds JSON, perhaps an error message. If it is JSON Lines, set format: jsonl");
  // LF serves for CRLF too, and so for a file that mixes them.
  const newline = Papa.parse(opening, { delimiter: ",", preview: 1 }).meta.linebreak === "\r" ? "\r" : "\n";
  const config: Papa.ParseConfig = { newline, fastMode: quotes ? undefined : true };
  const found = delimiter === undefined ? findDelimiter(opening, config) : { delimiter };
  const parser = new Papa.Parser({ ...config, delimiter: found.delimiter });
  const parse: ChunkParser = (written, isLast) => {
    const text = found.isSpaced ? withoutSpacing(written, found.delimiter) : written;
    const { data, errors, meta } = parser.parse(text, 0, !isLast) as Papa.ParseResult<string[]>;
    for (const row of data) {
      const last = row[row.length - 1] as string;
      if (last.endsWith("\r")) row[row.length - 1] = last.slice(0, -1);
    }
    // A row that the chunk ends in is parsed again with the next one.
    const error = errors.find(({ row = 0 }) => row < data.length);
    const fault = error && { row: error.row ?? 0, isUnclosed: error.code === "MissingQuotes" };
    return { rows: data, fault, rest: text.slice(meta.cursor) };
  };
  if (!quotes || found.isSpaced || newline === "\r") return parse;
  return (text, isLast) =>
    shortcut?.()?.(text, found.delimiter, (lines) => parse(lines, isLast)) ?? parse(text, isLast);
}

function quotingFault(row: number, isUnclosed: boolean): BadFile {
  const cause = isUnclosed
    ? "opens a quote that never closes, so the file may be cut off"
    : "has a stray quotation mark in a quoted cell";
  return new BadFile(`row ${row} ${cause}. If this file does not quote its cells, set quotes: false`);
}
