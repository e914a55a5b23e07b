import { type Field, PlainRow, type PlainRows } from "connector/core";
import { MOST_BYTES_PER_UNIT } from "./checkpoint-file.js";
import { LARGEST_VALUE } from "./limits.js";
import { PLAIN_VALUES } from "./plain-values.js";
import type { RowShape } from "./row-encoder.js";

const DELIMITERS = [",", ";", "\t", "|"];
// V8 refuses a pattern for hundreds of them.
const CELLS_PER_PATTERN = 16;
const LONGEST_LINE = LARGEST_VALUE / MOST_BYTES_PER_UNIT;
const CR = 13;

/** Whether rows of this shape can be written without a look at their values. Their quote is `"`. */
export function mayBePlain({ fields, hashesRecords, deleteMarker }: RowShape): boolean {
  return !hashesRecords && deleteMarker === undefined && fields.every(({ type }) => type !== "json");
}

function cellPattern({ type }: Field, delimiter: string, guard: string, isNeeded: boolean): string {
  // A loader would drop a byte order mark from the start of its file, and take a comma for the end of the cell.
  const [bare, quoted] =
    type === "string"
      ? [String.raw`(?!\ufeff)[^"\0\r\n,${delimiter}]+`, String.raw`(?!"[^"])[^"\0]*(?:""[^"\0]*)*(?<!\r)`]
      : [`(?:${PLAIN_VALUES[type]})`, `(?:${PLAIN_VALUES[type]})`];
  return `(?:${guard}${bare}|"${guard}${quoted}"${isNeeded ? "" : '|""|'})`;
}

/** A line as the spool has it: with commas, and with nothing in an empty cell. */
function respeller(delimiter: string): (line: string) => string {
  const separator = new RegExp(`[${delimiter}]|"[^"]*(?:""[^"]*)*"`, "g");
  const respell = (found: string): string => (found === delimiter ? "," : found === '""' ? "" : found);
  if (delimiter === ",") return (line) => (line.includes('""') ? line.replace(separator, respell) : line);
  return (line) => (line.includes('"') ? line.replace(separator, respell) : line.replaceAll(delimiter, ","));
}

export function plainRows({ fields, key, cursorField }: RowShape): PlainRows {
  return {
    matcher(given, delimiter, guards) {
      const isSame = ({ name, type }: Field, index: number): boolean =>
        given[index]?.name === name && given[index].type === type;
      if (given.length !== fields.length || !fields.every(isSame) || !DELIMITERS.includes(delimiter)) return undefined;
      // The encoder counts and marks the rows that lack one of these.
      const needed = [...key, cursorField];
      const cells = fields.map(
        (field, index) =>
          (index === 0 ? guards.line : "") +
          cellPattern(field, delimiter, guards.values[index] ?? "", needed.includes(field.name)) +
          (index === fields.length - 1 ? String.raw`\r?\n` : `[${delimiter}]`),
      );
      const patterns: RegExp[] = [];
      while (cells.length > 0) patterns.push(new RegExp(cells.splice(0, CELLS_PER_PATTERN).join(""), "y"));
      const respell = respeller(delimiter);
      return {
        endOf(text, start) {
          let end = start;
          for (const pattern of patterns) {
            pattern.lastIndex = end;
            if (!pattern.test(text)) return undefined;
            end = pattern.lastIndex;
          }
          return end - start <= LONGEST_LINE ? end : undefined;
        },
        rowOf: (text, start, end) =>
          new PlainRow(respell(text.slice(start, end - (text.charCodeAt(end - 2) === CR ? 2 : 1)))),
      };
    },
  };
}
