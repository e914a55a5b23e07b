import { type DestinationTraits, ExactNumber, stringifyJson } from "connector/contracts";
import { DEEPEST_NESTING, isDeeperThan, LARGEST_VALUE, SURELY_SMALL_LENGTH, tooDeep } from "./limits.js";
import { type CellWriter, Misfit } from "./misfit.js";

export const OVERSIZED = new Misfit(`over the limit of ${LARGEST_VALUE} bytes`);

export const isOversized = (text: string): boolean =>
  text.length > SURELY_SMALL_LENGTH && Buffer.byteLength(text) > LARGEST_VALUE;

const UNSTORABLE = "holds a NUL or half of a surrogate pair";
const NOT_IN_ENCODING = "holds a character that the database's encoding lacks";
const NUMBER_OUT_OF_RANGE = "holds a number beyond the database's range";
// JSON.stringify escapes a surrogate only when it is alone.
const ESCAPES = /\\(?:u0000|ud[89a-f]..|.)/g;

export function asText(value: unknown): string {
  if (typeof value !== "object" || value instanceof ExactNumber) return String(value);
  return value instanceof Date ? (value.toJSON() ?? String(value)) : stringifyJson(value);
}

/** Makes a CSV field of any text. */
export function encloser(quote: string): (text: string) => string {
  const doubled = quote + quote;
  return (text) => quote + (text.includes(quote) ? text.replaceAll(quote, doubled) : text) + quote;
}

export function textCells(traits: DestinationTraits): Record<"string" | "json", CellWriter> {
  const { quote, storesNul, storesJsonNumber } = traits;
  const missing = traits.missingCharacters?.();
  const enclose = encloser(quote);
  const needsCare = new RegExp(`[${quote}\\0${missing ? "\\x80-\\uffff" : "\\ud800-\\udfff"}]`);
  /** `repaired` is the text with its NULs and lone surrogates replaced. */
  const cellOf = (text: string, repaired: string): string | Misfit => {
    const storable = missing ? repaired.replace(missing, "?") : repaired;
    if (storable === text) return enclose(text);
    return new Misfit(repaired === text ? NOT_IN_ENCODING : UNSTORABLE, "replaced", enclose(storable));
  };
  const withoutBadEscapes = (json: string): string =>
    json.includes("\\u")
      ? json.replace(ESCAPES, (found) => (found.length === 2 || (storesNul && found === "\\u0000") ? found : "\ufffd"))
      : json;
  let quotedNumbers = 0;
  const respell =
    storesJsonNumber &&
    ((number: string): string => {
      if (storesJsonNumber(number)) return number;
      quotedNumbers++;
      return `"${number}"`;
    });
  return {
    string(value) {
      const text = typeof value === "string" ? value : asText(value);
      if (isOversized(text)) return OVERSIZED;
      if (!needsCare.test(text)) return quote + text + quote;
      return cellOf(text, (storesNul ? text : text.replaceAll("\0", "\ufffd")).toWellFormed());
    },
    json(value) {
      if (Array.isArray(value) && value.length === 0) return "[]";
      quotedNumbers = 0;
      const text = stringifyJson(value, undefined, respell);
      if (isOversized(text)) return OVERSIZED;
      // Every level takes two characters, so a short value cannot be too deep.
      if (text.length > 2 * DEEPEST_NESTING && isDeeperThan(DEEPEST_NESTING, value)) throw tooDeep();
      const cell = cellOf(text, withoutBadEscapes(text));
      return quotedNumbers > 0 && typeof cell === "string" ? new Misfit(NUMBER_OUT_OF_RANGE, "replaced", cell) : cell;
    },
  };
}
