import { literalPattern } from "connector/contracts";
import { type LineLimits, linePatterns, type PlainField } from "./line-patterns.js";
import { PlainRow } from "./plain-row.js";
import { PLAIN_VALUES } from "./values.js";

export interface LineMatcher {
  /** The end of the line that begins at `start`, if it is plain and whole. */
  endOf(text: string, start: number): number | undefined;
  rowOf(text: string, start: number, end: number): PlainRow;
}

const DELIMITERS = [",", ";", "\t", "|"];
const CR = 13;

function cellPattern({ type, isRequired, guard }: PlainField, delimiter: string): string {
  // A loader would drop a byte order mark from the start of its file, and take a comma for the end of the cell.
  const [bare, quoted] =
    type === "string"
      ? [String.raw`(?!\ufeff)[^"\0\r\n,${delimiter}]+`, String.raw`(?!"[^"])[^"\0]*(?:""[^"\0]*)*(?<!\r)`]
      : [`(?:${PLAIN_VALUES[type]})`, `(?:${PLAIN_VALUES[type]})`];
  return `(?:${guard}${bare}|"${guard}${quoted}"${isRequired ? "" : '|""|'})`;
}

/** A line as the spool has it: with commas, and with nothing in an empty cell. */
function respeller(delimiter: string): (line: string) => string {
  const separator = new RegExp(`[${delimiter}]|"[^"]*(?:""[^"]*)*"`, "g");
  const respell = (found: string): string => (found === delimiter ? "," : found === '""' ? "" : found);
  if (delimiter === ",") return (line) => (line.includes('""') ? line.replace(separator, respell) : line);
  return (line) => (line.includes('"') ? line.replace(separator, respell) : line.replaceAll(delimiter, ","));
}

export function delimitedMatcher(
  fields: PlainField[],
  delimiter: string,
  firstHeading: string,
  { longestLine, missingCharacters }: LineLimits,
): LineMatcher | undefined {
  if (!DELIMITERS.includes(delimiter)) return undefined;
  const cells = fields.map(
    (field, index) => cellPattern(field, delimiter) + (index < fields.length - 1 ? `[${delimiter}]` : ""),
  );
  const heading = literalPattern(firstHeading.replaceAll('"', '""'));
  // The source leaves out a repeated header and a blank row, so it must see them.
  const isData = String.raw`(?!"?${heading}"?[${delimiter}]|(?:[^\S\n]|["${delimiter}])*\n)`;
  const patterns = linePatterns(isData, cells, String.raw`\r?\n`);
  const respell = respeller(delimiter);
  return {
    endOf(text, start) {
      let end = start;
      for (const pattern of patterns) {
        pattern.lastIndex = end;
        if (!pattern.test(text)) return undefined;
        end = pattern.lastIndex;
      }
      if (missingCharacters && text.slice(start, end).search(missingCharacters) >= 0) return undefined;
      return end - start <= longestLine ? end : undefined;
    },
    rowOf: (text, start, end) =>
      new PlainRow(respell(text.slice(start, end - (text.charCodeAt(end - 2) === CR ? 2 : 1)))),
  };
}
