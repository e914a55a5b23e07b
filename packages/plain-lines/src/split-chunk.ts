import type { LineMatcher } from "./delimited.js";
import type { PlainRow } from "./plain-row.js";

export interface ParsedChunk {
  rows: (string[] | PlainRow)[];
  /** The first of the rows whose quotes are wrong. */
  fault?: { row: number; isUnclosed: boolean };
  /** The unfinished row at the end of the chunk. */
  rest: string;
}

// Where most lines need parsing anyway, trying each of them would only cost time.
const MISSES_BEFORE_JUDGING = 16;

/** Gives what `parse` would, except that plain lines stay unparsed. The text starts a row, and may end inside one. */
export function parseAllButPlain(
  text: string,
  delimiter: string,
  matcher: LineMatcher,
  parse: (text: string) => ParsedChunk,
): ParsedChunk {
  const cell = String.raw`(?:"[^"]*(?:""[^"]*)*"\r?|(?!")[^${delimiter}\n]*)`;
  const wellFormedLine = new RegExp(String.raw`${cell}(?:[${delimiter}]${cell})*\n`, "y");
  const rows: (PlainRow | undefined)[] = [];
  let [others, misses, start] = ["", 0, 0];
  while (misses < MISSES_BEFORE_JUDGING || misses < rows.length * 0.75) {
    let end = matcher.endOf(text, start);
    if (end === undefined) {
      wellFormedLine.lastIndex = start;
      if (!wellFormedLine.test(text)) break;
      end = wellFormedLine.lastIndex;
      others += text.slice(start, end);
      misses++;
      rows.push(undefined);
    } else {
      rows.push(matcher.rowOf(text, start, end));
    }
    start = end;
  }
  const parsed = parse(others + text.slice(start));
  const plainCount = rows.length - misses;
  let next = 0;
  return {
    rows: rows.map((row) => row ?? (parsed.rows[next++] as string[])).concat(parsed.rows.slice(misses)),
    fault: parsed.fault && { ...parsed.fault, row: parsed.fault.row + plainCount },
    rest: parsed.rest,
  };
}
