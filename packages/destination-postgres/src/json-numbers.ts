import { decimalDigits } from "connector/contracts";

// The limits of `numeric`, which is how `jsonb` holds a number.
const MOST_WHOLE_DIGITS = 131_072;
const MOST_DECIMAL_PLACES = 16_383;

export function storesJsonNumber(text: string): boolean {
  if (text.length <= MOST_DECIMAL_PLACES && !/e/i.test(text)) return true;
  const { digits = "", exponent = 0 } = decimalDigits(text) ?? {};
  // Trailing zeros count as places.
  const [, fraction = "", power = "0"] = /^[^.e]*(?:\.(\d*))?(?:e(.*))?$/i.exec(text) ?? [];
  return digits.length + exponent <= MOST_WHOLE_DIGITS && fraction.length - Number(power) <= MOST_DECIMAL_PLACES;
}
