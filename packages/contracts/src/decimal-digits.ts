/** A decimal as `digits × 10^exponent`, with no leading or trailing zero. Zero has no digits. */
export interface DecimalDigits {
  negative: boolean;
  digits: string;
  exponent: number;
}

const DECIMAL = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;

export function decimalDigits(text: string): DecimalDigits | undefined {
  const [, sign, whole = "", fraction = "", power = "0"] = DECIMAL.exec(text) ?? [];
  if (!whole && !fraction) return undefined;
  const all = whole + fraction;
  const first = all.search(/[1-9]/);
  if (first < 0) return { negative: false, digits: "", exponent: 0 };
  let end = all.length;
  while (all[end - 1] === "0") end--;
  return { negative: sign === "-", digits: all.slice(first, end), exponent: Number(power) + whole.length - end };
}

// No double prints with so many.
const OVER_17_DIGITS = /^-?[1-9]\d{16,}[1-9]$/;

/** Whether the nearest double prints as the same number. */
export function fitsDouble(text: string): boolean {
  if (OVER_17_DIGITS.test(text)) return false;
  const printed = String(Number(text));
  if (printed === text) return true;
  const [exact, nearest] = [decimalDigits(text), decimalDigits(printed)];
  return nearest !== undefined && exact?.digits === nearest.digits && exact.exponent === nearest.exponent;
}
