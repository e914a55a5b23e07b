import { isUtf8 } from "node:buffer";

const HEX = "[0-9a-fA-F]";
const BYTE = String.raw`(?:%|\\+x)`;
const NEXT_BYTE = `(?:${BYTE}[89abAB]${HEX})`;
/** One character as a URL, JSON or Python escapes it. Text that was quoted twice has more backslashes. */
const ESCAPE = [
  `${BYTE}(?:[cdCD]${HEX}${NEXT_BYTE}|[eE]${HEX}${NEXT_BYTE}{2}|[fF][0-4]${NEXT_BYTE}{3}|${HEX}{2})`,
  String.raw`\\+(?:u${HEX}{4}|U00(?:0${HEX}|10)${HEX}{4}|[bfnrt])?`,
].join("|");
const ESCAPES = new RegExp(ESCAPE, "g");
const CONTROLS: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };

/** A way to read text so that the spellings of a value come out the same. */
export interface Reading {
  read(text: string): string;
  /** Splits text into parts that can be read one by one, which leads from a match back to what was written. */
  parts: RegExp;
}

/** Both are needed, since a `%` or a backslash may only look like an escape. */
export const READINGS: Reading[] = [
  { read: fold, parts: /./gsu },
  { read: (text) => fold(text.replace(ESCAPES, unescaped)), parts: new RegExp(`${ESCAPE}|.`, "gsu") },
];

/** Both cases in turn, for letters such as ß and ς. A query has + for a space. */
function fold(text: string): string {
  return text.toLowerCase().toUpperCase().replaceAll("+", " ");
}

function unescaped(written: string): string {
  const code = written.replaceAll("\\", "");
  if (/^u/i.test(code)) return String.fromCodePoint(Number.parseInt(code.slice(1), 16));
  if (code.length <= 1) return CONTROLS[code] ?? "";
  const bytes = Buffer.from(code.replace(/[%x]/g, ""), "hex");
  // Python's \xe9 is a character in a string, and a byte of UTF-8 in bytes.
  return bytes.toString(isUtf8(bytes) ? "utf8" : "latin1");
}
