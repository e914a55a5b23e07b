import type { Unchanged } from "connector/plain-lines";
import { Ambiguous, Convention } from "./ambiguity.js";

type Mark = "." | ",";

const WHOLE = /^-?\d+$/;
// The point in 1.234 could separate thousands, so three decimals are left out.
const CLEAR_FRACTION = /^-?\d+\.(?:\d\d?|\d{4,})$/;
const CURRENCY = /\p{Sc}/u;
const SIGNED = /^(?:\((.+)\)|-(.+)|(.+)-|\+?(.+))$/;

/** Thousands come in threes or, as in India, in twos before the last three. */
function spelling(mark: Mark, separator: Mark): RegExp {
  const between = `[${separator} '’]`;
  const grouped = String.raw`[1-9]\d{0,2}(?:${between}\d{3})+|[1-9]\d?(?:${between}\d\d)+${between}\d{3}`;
  return new RegExp(String.raw`^(?=.?\d)(\d*|${grouped})(?:[${mark}](\d*))?([eE][+-]?\d+)?$`);
}

const SPELLINGS = { ".": spelling(".", ","), ",": spelling(",", ".") };

function readWith(mark: Mark, unsigned: string): string | undefined {
  const [, whole, fraction, exponent = ""] = SPELLINGS[mark].exec(unsigned) ?? [];
  if (whole === undefined) return undefined;
  return `${whole.replace(/\D/g, "") || "0"}${fraction ? `.${fraction}` : ""}${exponent}`;
}

/** Reads one column's numbers, such as 1,234.50, 1.234,50 and ($20), into plain digits. None passes through a double. */
export function numberReader(declared: Mark | undefined): {
  read(text: string): string | undefined;
  unchanged(): Unchanged;
} {
  const convention = new Convention<Mark>();
  let currency: string | undefined;

  function readUnsigned(text: string): string | undefined {
    const readings = { ".": readWith(".", text), ",": readWith(",", text) };
    if (readings["."] === readings[","]) return readings["."];
    const only = readings["."] === undefined ? "," : readings[","] === undefined ? "." : undefined;
    if (only && declared && only !== declared)
      throw new Ambiguous(`has the decimal mark "${only}", but decimal_mark is "${declared}"`);
    if (only) convention.saw(only);
    const mark = only ?? declared ?? convention.settled;
    if (mark) return readings[mark];
    throw Ambiguous.between(readings["."], readings[","], 'Set decimal_mark to "." or ","');
  }

  function read(text: string): string | undefined {
    if (WHOLE.test(text)) return text;
    if (declared !== "," && CLEAR_FRACTION.test(text)) {
      convention.saw(".");
      return text;
    }
    // Compatibility forms of digits and spaces only: the same folding would turn 5² into 52.
    const folded = text
      .replace(/[\uff01-\uff5e\s]/g, (character) => character.normalize("NFKC"))
      .replace("\u2212", "-");
    const symbol = CURRENCY.exec(folded)?.[0];
    currency ??= symbol;
    // Dropping two different symbols would pass euros off as dollars.
    if (symbol && symbol !== currency) return undefined;
    const bare = folded.replace(/^([-+(]?)\p{Sc} ?| ?\p{Sc}(?=[-)]?$)/u, "$1");
    const [, bracketed, afterMinus, beforeMinus, positive] = SIGNED.exec(bare) ?? [];
    const digits = readUnsigned((positive ?? bracketed ?? afterMinus ?? beforeMinus ?? "").trim());
    return digits && (positive ? digits : `-${digits}`);
  }

  function unchanged(): Unchanged {
    if (declared === ".") return "all";
    return declared || convention.settled !== "." ? "whole numbers" : "unambiguous";
  }

  return { read, unchanged };
}
