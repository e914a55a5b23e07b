import { randomUUID } from "node:crypto";
import { recogniseAcrossCopies, sharedByCopies } from "./copies.js";
import { fitsDouble } from "./decimal-digits.js";

// Node 20's JSON functions cannot carry a number's text, so it crosses them as a string that no data can imitate.
const writing = sharedByCopies("json", { mark: `${randomUUID().slice(-12)}#`, isMarking: false, hasMarked: false });
const MARK = writing.mark;
const MARKED = new RegExp(`"${MARK}([^"]*)"`, "g");

/** A JSON number that a double would round. `String(value)` gives every digit. */
export class ExactNumber {
  static {
    recogniseAcrossCopies("ExactNumber", ExactNumber);
  }

  constructor(readonly text: string) {}

  toString(): string {
    return this.text;
  }

  toJSON(): string {
    writing.hasMarked = true;
    return writing.isMarking ? MARK + this.text : this.text;
  }
}

export type Json = null | boolean | number | string | ExactNumber | Json[] | { [key: string]: Json | undefined };

/** A number where that loses nothing, otherwise an `ExactNumber`. */
export function exactNumber(text: string): number | ExactNumber {
  return fitsDouble(text) ? Number(text) : new ExactNumber(text);
}

/** `JSON.parse`, except that no number is rounded. */
export function parseJson(text: string): unknown {
  const parsed: unknown = JSON.parse(text);
  const spans = numbersThatRound(text);
  if (spans.length === 0) return parsed;
  let quoted = "";
  let copied = 0;
  for (const [start, end] of spans) {
    quoted += `${text.slice(copied, start)}"${MARK}${text.slice(start, end)}"`;
    copied = end;
  }
  return revive(JSON.parse(quoted + text.slice(copied)));
}

/** `JSON.stringify`, except that an `ExactNumber` or a bigint is written as a number, or as `respell` says. */
export function stringifyJson(value: unknown, indent?: number, respell?: (number: string) => string): string {
  writing.isMarking = true;
  writing.hasMarked = false;
  let text: string;
  try {
    text = JSON.stringify(value, undefined, indent);
  } catch {
    // Only a bigint needs a replacer, and a replacer is slow.
    text = JSON.stringify(
      value,
      (_, item) => (typeof item === "bigint" ? new ExactNumber(`${item}`).toJSON() : item),
      indent,
    );
  } finally {
    writing.isMarking = false;
  }
  if (!writing.hasMarked) return text;
  return respell ? text.replace(MARKED, (_, number) => respell(number)) : text.replace(MARKED, "$1");
}

/** `stringifyJson` in ASCII alone, which a database stores whatever its encoding. */
export function asciiJson(value: unknown): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return stringifyJson(value).replace(/[\x80-\uffff]/g, escaped);
}

/** Not recursive, since nesting is the sender's choice. */
function revive(value: unknown): unknown {
  const root = { value };
  const containers: Record<string, unknown>[] = [root];
  for (let container = containers.pop(); container; container = containers.pop()) {
    for (const key in container) {
      const item = container[key];
      if (typeof item === "string" && item.startsWith(MARK)) container[key] = new ExactNumber(item.slice(MARK.length));
      else if (typeof item === "object" && item !== null) containers.push(item as Record<string, unknown>);
    }
  }
  return root.value;
}

// A double keeps any 15 digits, so only a longer number, or one with a huge exponent, can round.
const SHORTEST_ROUNDED = 16;
const HUGE_EXPONENT = /\d[eE][+-]?\d\d\d+(?![\w"-])/g;
const BEFORE_VALUE = ":,[ \t\r\n";
const AFTER_VALUE = ",]} \t\r\n";

function isNumberPart(code: number): boolean {
  return (code >= 45 && code <= 57 && code !== 47) || code === 43 || (code | 32) === 101;
}

/** Where in valid JSON the numbers lie that `JSON.parse` would change. */
function numbersThatRound(text: string): [number, number][] {
  const spans: [number, number][] = [];
  const examine = (inside: number, shortest: number): number => {
    let start = inside;
    let end = inside + 1;
    while (start > 0 && isNumberPart(text.charCodeAt(start - 1))) start--;
    while (end < text.length && isNumberPart(text.charCodeAt(end))) end++;
    const standsAlone =
      end - start >= shortest &&
      BEFORE_VALUE.includes(text.charAt(start - 1)) &&
      AFTER_VALUE.includes(text.charAt(end));
    if (standsAlone && !fitsDouble(text.slice(start, end))) spans.push([start, end]);
    return end;
  };
  // Every long number covers one of these positions.
  for (let at = SHORTEST_ROUNDED - 1; at < text.length; at += SHORTEST_ROUNDED) {
    if (isNumberPart(text.charCodeAt(at))) at = examine(at, SHORTEST_ROUNDED);
  }
  HUGE_EXPONENT.lastIndex = 0;
  while (HUGE_EXPONENT.test(text)) HUGE_EXPONENT.lastIndex = examine(HUGE_EXPONENT.lastIndex - 1, 0);
  if (spans.length === 0) return spans;
  return outsideStrings(
    text,
    [...new Map(spans)].sort(([a], [b]) => a - b),
  );
}

function outsideStrings(text: string, spans: [number, number][]): [number, number][] {
  let inString = false;
  let quote = text.indexOf('"');
  return spans.filter(([start]) => {
    for (; quote >= 0 && quote < start; quote = text.indexOf('"', quote + 1)) {
      let backslashes = 0;
      while (text[quote - 1 - backslashes] === "\\") backslashes++;
      if (backslashes % 2 === 0) inString = !inString;
    }
    return !inString;
  });
}
