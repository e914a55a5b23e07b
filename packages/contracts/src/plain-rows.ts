import type { Field } from "./fields.js";

/** A record as the CSV that is loaded. Only `PlainRows` makes one, and it goes among a page's records. */
export class PlainRow {
  [field: string]: unknown;

  constructor(readonly csv: string) {}
}

/** A lookahead for the start of a field's text, which refuses whatever the source would not pass on as it is. */
export type Guard = (field: Field) => string;

/** Lets a source of text files pass a line on unparsed, if typing would change none of its values. Its text is well formed. */
export interface PlainRows {
  /** For lines with these columns, in which an empty cell is null. `lineGuard` is a lookahead for a line's start. */
  delimited(columns: string[], delimiter: string, guard: Guard, lineGuard: string): PlainMatcher | undefined;
  /** For lines that each hold a JSON object. */
  json(guard: Guard): (line: string) => PlainRow | undefined;
}

export interface PlainMatcher {
  /** Where the line that starts there ends, if it is plain and whole. */
  endOf(text: string, start: number): number | undefined;
  rowOf(text: string, start: number, end: number): PlainRow;
}

/** A regular expression for exactly this text. */
export function literalPattern(text: string): string {
  return text.replace(/\W/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
