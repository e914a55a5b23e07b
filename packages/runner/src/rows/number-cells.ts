import { type DecimalDigits, decimalDigits, ExactNumber, fitsDouble } from "connector/contracts";
import { type CellWriter, Misfit } from "./misfit.js";

const NOT_A_NUMBER = new Misfit("not a number");
const NOT_WHOLE = new Misfit("not a whole number");
const TOO_LARGE = new Misfit("too large for its column");
const PRECISION = 38;
const SCALE = 9;

function digitsOf(value: unknown): DecimalDigits | undefined {
  const isScalar = typeof value !== "object" || value instanceof ExactNumber;
  return isScalar ? decimalDigits(String(value)) : undefined;
}

function wholeNumber(fits: (value: bigint) => boolean): CellWriter {
  return (value) => {
    if (Number.isSafeInteger(value)) return `${value}`;
    const number = digitsOf(value);
    if (!number) return NOT_A_NUMBER;
    const { negative, digits, exponent } = number;
    if (exponent < 0) return NOT_WHOLE;
    if (digits.length + exponent > PRECISION) return TOO_LARGE;
    const whole = BigInt(`${negative ? "-" : ""}0${digits}${"0".repeat(exponent)}`);
    return fits(whole) ? `${whole}` : TOO_LARGE;
  };
}

export const integerCell = wholeNumber((value) => BigInt.asIntN(64, value) === value);
export const bigIntegerCell = wholeNumber(() => true);

export const doubleCell: CellWriter = (value) => {
  if (Number.isFinite(value)) return `${value}`;
  if (!digitsOf(value)) return NOT_A_NUMBER;
  const nearest = Number(String(value));
  if (!Number.isFinite(nearest)) return TOO_LARGE;
  return fitsDouble(String(value))
    ? `${nearest}`
    : new Misfit("has more digits than a double", "rounded", `${nearest}`);
};

export const decimalCell: CellWriter = (value) => {
  const number = digitsOf(value);
  if (!number) return NOT_A_NUMBER;
  const { negative, digits, exponent } = number;
  const kept = digits.length + exponent + SCALE;
  if (kept > PRECISION) return TOO_LARGE;
  const roundsUp = kept >= 0 && (digits[kept] ?? "0") >= "5";
  const units = BigInt(digits.padEnd(kept, "0").slice(0, Math.max(0, kept))) + (roundsUp ? 1n : 0n);
  const padded = `${units}`.padStart(SCALE + 1, "0");
  if (padded.length > PRECISION) return TOO_LARGE;
  const fraction = padded.slice(-SCALE).replace(/0+$/, "");
  const cell = `${negative && units > 0n ? "-" : ""}${padded.slice(0, -SCALE)}${fraction && `.${fraction}`}`;
  return exponent >= -SCALE ? cell : new Misfit(`has more than ${SCALE} decimal places`, "rounded", cell);
};
