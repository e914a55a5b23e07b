import type { ColumnType } from "connector/contracts";

// Every day but 29 February.
const DAY = String.raw`[12]\d\d\d-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)`;
const CLOCK = String.raw`(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?`;
const NOT_MINUS_ZERO = String.raw`(?!-0(?:\.0+)?(?![\d.]))`;

/** The usual spellings of each type, which fit its column and which every destination reads alike. */
export const PLAIN_VALUES: Partial<Record<ColumnType, string>> = {
  integer: String.raw`0|-?[1-9]\d{0,17}`,
  big_integer: String.raw`0|-?[1-9]\d{0,37}`,
  // A double keeps any 15 digits.
  number: String.raw`${NOT_MINUS_ZERO}(?![-\d.]{16})-?(?:0|[1-9]\d*)(?:\.\d+)?`,
  decimal: String.raw`${NOT_MINUS_ZERO}-?(?:0|[1-9]\d{0,28})(?:\.\d{1,9})?`,
  boolean: "true|false|[01]|TRUE|FALSE|True|False",
  date: DAY,
  timestamp: String.raw`${DAY}T${CLOCK}(?:Z|[+-](?:0\d|1[0-3]):[0-5]\d)`,
  local_timestamp: `${DAY}[T ]${CLOCK}`,
};

/** Matches a whole value that is in one of those spellings. */
export function plainValue(type: ColumnType): RegExp {
  return new RegExp(`^(?:${PLAIN_VALUES[type]})$`);
}

/** Which of a field's usual spellings a source would pass on as they are. The point of 1.234 is ambiguous. */
export type Unchanged = "all" | "unambiguous" | "whole numbers" | "none";

/** Lookaheads for the start of a value, which refuse the other spellings. */
export const GUARDS: Record<Unchanged, string> = {
  all: "",
  unambiguous: String.raw`(?!-?[1-9]\d{0,2}\.\d{3}(?!\d))`,
  "whole numbers": String.raw`(?!-?\d+\.)`,
  none: "(?!)",
};
