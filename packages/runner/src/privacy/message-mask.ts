import { literalPattern } from "connector/core";
import { hasMembers } from "./json-text.js";

const MOST_VALUES = 5000;
// Masking anything shorter would garble ordinary words and numbers.
const SHORTEST = 4;
const LONGEST = 1000;
const DEEPEST = 20;
const QUOTED = String.raw`"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?`;

/** Masks protected values in words that others wrote: an API's error, a URL, another program's log. */
export class MessageMask {
  #recent = new Set<string>();
  #earlier = new Set<string>();
  readonly #keys = new Set<string>();

  /** Masks the value, or those inside it, until newer ones have taken their place. */
  addValue(value: unknown, depth = 0): void {
    if (hasMembers(value)) {
      if (depth < DEEPEST) for (const key in value) this.addValue(value[key], depth + 1);
    } else if (value !== null && value !== undefined && typeof value !== "boolean") {
      const text = String(value);
      if (text.length < SHORTEST || text.length > LONGEST) return;
      if (this.#recent.add(text).size >= MOST_VALUES) [this.#earlier, this.#recent] = [this.#recent, new Set()];
    }
  }

  hasValue(text: string): boolean {
    return this.#recent.has(text) || this.#earlier.has(text);
  }

  /** Masks what follows the key in `"key": "value"` and `key=value`, as a program may quote a record it never sends. */
  addKey(key: string): void {
    this.#keys.add(literalPattern(key));
  }

  apply(message: string): string {
    let masked = message;
    const isEscaped = /[%+\\]/.test(message);
    const values = [...this.#earlier, ...this.#recent];
    const quoted = (isEscaped ? values.flatMap(spellingsOf) : values).filter((value) => message.includes(value));
    // Longest first, or a value that contains another would be half shown.
    for (const value of quoted.sort((a, b) => b.length - a.length)) masked = masked.replaceAll(value, "***");
    if (this.#keys.size === 0) return masked;
    const key = `(?:${[...this.#keys].join("|")})`;
    const pairs = String.raw`(["']${key}["']\s*:\s*)(?:${QUOTED}|-?\d[\d.]*)|(\b${key}=)(?:${QUOTED}|[^\s&,;]+)`;
    return masked.replace(new RegExp(pairs, "gi"), "$1$2***");
  }

  /** The same error, so that its kind is kept. */
  applyTo(error: unknown): unknown {
    if (!(error instanceof Error)) return this.apply(String(error));
    for (const part of ["message", "stack"] as const)
      Object.defineProperty(error, part, { value: this.apply(error[part] ?? ""), configurable: true, writable: true });
    return error;
  }
}

function spellingsOf(value: string): string[] {
  const inUrl = encodeURIComponent(value.toWellFormed());
  const inQuery = new URLSearchParams({ value }).toString().slice("value=".length);
  return [value, inUrl, inQuery, encodeURI(value.toWellFormed()), JSON.stringify(value).slice(1, -1)];
}
