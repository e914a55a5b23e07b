import { type DestinationTraits, ExactNumber, stringifyJson } from "connector/core";
import { DEEPEST_NESTING, isDeeperThan, LARGEST_VALUE, SURELY_SMALL_LENGTH, tooDeep } from "./limits.js";
import { type CellWriter, Misfit } from "./misfit.js";

export const OVERSIZED = new Misfit(`over the limit of ${LARGEST_VALUE} bytes`);

const isOversized = (text: string): boolean =>
  text.length > SURELY_SMALL_LENGTH && Buffer.byteLength(text) > LARGEST_VALUE;

const UNSTORABLE = "holds a NUL or half of a surrogate pair";
// JSON.stringify escapes a surrogate only when it is alone.
const ESCAPES = /\\(?:u0000|ud[89a-f]..|.)/g;

export function asText(value: unknown): string {
  if (typeof value !== "object" || value instanceof ExactNumber) return String(value);
  return value instanceof Date ? (value.toJSON() ?? String(value)) : stringifyJson(value);
}

export function textCells({ quote, storesNul }: DestinationTraits): Record<"string" | "json", CellWriter> {
  const doubled = quote + quote;
  const enclose = (text: string): string =>
    quote + (text.includes(quote) ? text.replaceAll(quote, doubled) : text) + quote;
  const needsCare = new RegExp(`[${quote}\\0\\ud800-\\udfff]`);
  return {
    string(value) {
      const text = typeof value === "string" ? value : asText(value);
      if (isOversized(text)) return OVERSIZED;
      if (!needsCare.test(text)) return quote + text + quote;
      const storable = (storesNul ? text : text.replaceAll("\0", "\ufffd")).toWellFormed();
      return storable === text ? enclose(text) : new Misfit(UNSTORABLE, "replaced", enclose(storable));
    },
    json(value) {
      if (Array.isArray(value) && value.length === 0) return "[]";
      const text = stringifyJson(value);
      if (isOversized(text)) return OVERSIZED;
      // Every level takes two characters, so a short value needs no look.
      if (text.length > 2 * DEEPEST_NESTING && isDeeperThan(DEEPEST_NESTING, value)) throw tooDeep();
      if (!text.includes("\\u")) return enclose(text);
      const storable = text.replace(ESCAPES, (found) =>
        found.length === 2 || (storesNul && found === "\\u0000") ? found : "\ufffd",
      );
      return storable === text ? enclose(text) : new Misfit(UNSTORABLE, "replaced", enclose(storable));
    },
  };
}
