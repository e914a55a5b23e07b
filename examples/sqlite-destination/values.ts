// SQLite has no exact decimals and no times, so they are stored as text, with one spelling for each value.
import type { Database } from "better-sqlite3";
import { type ColumnType, isoFromSqlTime, type Json, numberFromSql, parseJson } from "connector/warehouse";

type Stored = string | number | bigint;

const PLACES = 9;
// Larger than any 38 digits in billionths. Adding it makes every number positive and equally long.
const KEY_OFFSET = 2n * 10n ** 48n;
const TIME = /^(.{10})(?:[T ](\d\d:\d\d)(:\d\d)?(\.\d+)?(?:Z|([+-]\d\d):?(\d\d)?)?)?$/;

function toBillionths(value: Stored): bigint {
  const [whole, fraction = ""] = `${value}`.split(".");
  return BigInt(`${whole}${fraction.padEnd(PLACES, "0")}`);
}

function fromBillionths(units: bigint): string {
  const digits = `${units < 0n ? -units : units}`.padStart(PLACES + 1, "0");
  return `${units < 0n ? "-" : ""}${digits.slice(0, -PLACES)}${withoutZeros(`.${digits.slice(-PLACES)}`)}`;
}

const withoutZeros = (fraction: string): string => fraction.replace(/\.?0*$/, "");

/** As `2026-05-01 15:00:00.25`, in UTC, which sorts as text and which SQLite's date functions read. */
function toUtc(text: string): string {
  const [, date, clock = "00:00", seconds = ":00", fraction = "", hours = "+00", minutes = "00"] =
    TIME.exec(text) ?? [];
  const utc = new Date(`${date}T${clock}${seconds}${hours}:${minutes}`).toISOString();
  return `${utc.slice(0, -".000Z".length).replace("T", " ")}${withoutZeros(fraction)}`;
}

const CASTS: Partial<Record<ColumnType, (text: string) => Stored>> = {
  integer: BigInt,
  number: Number,
  decimal: (text) => fromBillionths(toBillionths(text)),
  boolean: (text) => (/^(true|1)$/i.test(text) ? 1n : 0n),
  timestamp: (text) => `${toUtc(text)}+00:00`,
  local_timestamp: toUtc,
};

/** Adds the functions that the dialect's SQL calls. Other programs can read the tables without them. */
export function addFunctions(database: Database): void {
  const add = (name: string, body: (value: never, other: never) => Stored): void => {
    database.function(name, { deterministic: true, varargs: true }, (value, other) =>
      value === null ? null : body(value as never, other as never),
    );
  };
  add("exact_cast", (text: string, type: ColumnType) => CASTS[type]?.(text) ?? text);
  add("exact_text", (value: Stored) => `${value}`);
  add("exact_key", (value: Stored) => `${toBillionths(value) + KEY_OFFSET}`);
  add("exact_from_key", (key: string) => fromBillionths(BigInt(key) - KEY_OFFSET));
  add("regexp_like", (text: string, pattern: string) => Number(new RegExp(pattern).test(text)));
  database.function("greatest", (a: string | null, b: string) => (a !== null && a > b ? a : b));
  database.aggregate<bigint | null>("exact_sum", {
    start: null,
    step: (sum, value) => (value === null ? sum : (sum ?? 0n) + toBillionths(value)),
    result: (sum) => (sum === null ? null : fromBillionths(sum)),
  });
}

/** A value of a result. `type` is undefined for an expression. */
export function fromStored(value: Stored | null, type?: ColumnType): Json {
  if (typeof value === "bigint") return type === "boolean" ? value !== 0n : numberFromSql(`${value}`);
  if (typeof value !== "string") return value;
  if (type === "json") return parseJson(value) as Json;
  if (type === "decimal" || type === "big_integer") return numberFromSql(value);
  return type === "timestamp" || type === "local_timestamp" ? isoFromSqlTime(value) : value;
}
