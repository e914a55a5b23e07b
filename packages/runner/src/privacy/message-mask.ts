import { CUT, literalPattern, maskError } from "connector/contracts";
import { hasMembers } from "./json-text.js";
import { READINGS } from "./readings.js";

const MOST_VALUES = 5000;
// Masking anything shorter would garble ordinary words and numbers.
const SHORTEST = 4;
const LONGEST = 1000;
const DEEPEST = 20;

/** What may close a key, as in `"email"`, `\"email\"`, `%22email%22`, `filter[email]` and `(email)`. */
const KEY_END = String.raw`\s*(?:\\*["']|%22|[)\]]|%5D)`;
const ASSIGNS = "(?:=>?|%3D)";
const COLON = "(?::|%3A)";
/** Each runs to the end of the line if the message was cut before its close. */
const ENCLOSED = [
  String.raw`"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?`,
  String.raw`(?<escape>\\+)".*?(?:(?<!\\)\k<escape>"|$)`,
  "%22.*?(?:%22|$)",
  String.raw`\[[^[\]]*\]|\{[^{}]*\}|\([^()]*\)|(?:[[{(]|%[57]B).*`,
].join("|");

/** The latest mask of each connection that protects something. */
const inUse = new Map<string, MessageMask>();

/** For an error that belongs to no connection, such as one from a source's timer. */
export function maskProtected(text: string): string {
  return [...inUse.values()].reduce((masked, mask) => mask.apply(masked), text);
}

/** Masks protected values in words that others wrote: an API's error, a URL, another program's log. */
export class MessageMask {
  /** Each value with its readings, which are made when a message first needs them. */
  #recent = new Map<string, string[] | undefined>();
  #earlier = new Map<string, string[] | undefined>();
  readonly #keys = new Set<string>();

  constructor(private readonly connection = "") {}

  /** Masks the value, or those inside it, until newer ones have taken their place. */
  addValue(value: unknown, depth = 0): void {
    if (hasMembers(value)) {
      if (depth < DEEPEST) for (const key in value) this.addValue(value[key], depth + 1);
    } else if (value !== null && value !== undefined && typeof value !== "boolean") {
      const text = String(value).trim();
      if (text.length < SHORTEST || text.length > LONGEST || this.#recent.has(text)) return;
      if (this.#recent.set(text, undefined).size >= MOST_VALUES)
        [this.#earlier, this.#recent] = [this.#recent, new Map()];
      if (this.#recent.size === 1) inUse.set(this.connection, this);
    }
  }

  hasValue(text: string): boolean {
    return this.#recent.has(text.trim()) || this.#earlier.has(text.trim());
  }

  /** Masks what follows the key in `"key": "value"` and `key=value`, as a program may quote a record it never sends. */
  addKey(key: string): void {
    const [, start = "", words = ""] = /^(_*)(.*)$/s.exec(key.trim()) ?? [];
    inUse.set(this.connection, this);
    this.#keys.add(start + [...words.replace(/[ _-]+(?=[^ _-])/g, "")].map(literalPattern).join("[ _\\-]?"));
  }

  apply(message: string): string {
    const masked = this.#withoutValues(message);
    if (this.#keys.size === 0) return masked;
    const key = String.raw`(?<=^|\W|%\w\w)(?:${[...this.#keys].join("|")})`;
    // After a bare key and a colon, a plain word is more likely the start of a sentence than a value.
    const before = String.raw`${key}(?:${KEY_END}\s*(?:${ASSIGNS}|${COLON})\s*|${ASSIGNS}|${COLON}\s*(?!\p{L}+[.,]?(?:\s|$)))`;
    return masked.replace(new RegExp(String.raw`(${before})(?:${ENCLOSED}|[^\s&,;}]+)`, "gimu"), "$1***");
  }

  /** The same error, so that its kind is kept, with its causes masked too. */
  applyTo(error: unknown): unknown {
    return maskError(error, (text) => this.apply(text));
  }

  #withoutValues(message: string): string {
    if (this.#recent.size + this.#earlier.size === 0) return message;
    // Marked first and replaced after, or a value that overlaps another would be half shown.
    const hidden = new Uint8Array(message.length);
    for (const { read, parts } of /[%\\]/.test(message) ? READINGS : READINGS.slice(0, 1)) {
      const text = read(message);
      const quoted = this.#valuesIn(text);
      if (quoted.length === 0) continue;
      const found = new Uint8Array(text.length);
      for (const value of quoted)
        for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + 1))
          found.fill(1, at, at + value.length);
      let end = 0;
      for (const { 0: part, index } of message.matchAll(parts)) {
        const start = end;
        end += read(part).length;
        // A backslash reads as nothing, and goes with what it escapes.
        if (found[start] || found.subarray(start, end).includes(1)) hidden.fill(1, index, index + part.length);
      }
    }
    if (!hidden.includes(1)) return message;
    return message.replace(/./gs, (unit, at: number) => (!hidden[at] ? unit : hidden[at - 1] ? "" : "***"));
  }

  #valuesIn(text: string): string[] {
    const quoted: string[] = [];
    const cutParts = text.split(CUT).slice(0, -1);
    for (const values of [this.#earlier, this.#recent])
      for (const [value, known] of values) {
        const readings = known ?? [...new Set(READINGS.map(({ read }) => read(value)))];
        if (!known) values.set(value, readings);
        for (const reading of readings.filter(({ length }) => length >= SHORTEST)) {
          if (text.includes(reading)) quoted.push(reading);
          for (const part of cutParts) quoted.push(...startAtEnd(reading, part));
        }
      }
    return quoted;
  }
}

/** The longest start of a value that a cut text ends in, if any. */
function startAtEnd(value: string, text: string): string[] {
  const first = value.slice(0, SHORTEST);
  for (let at = text.indexOf(first, text.length - value.length); at >= 0; at = text.indexOf(first, at + 1))
    if (value.startsWith(text.slice(at))) return [text.slice(at) + CUT];
  return [];
}
