import { ConnectorError } from "connector/contracts";
import { MOST_BYTES_PER_UNIT } from "./checkpoint-file.js";

/** Just under Snowflake's 16 MiB, which is the smallest limit among the destinations. */
export const LARGEST_VALUE = 16_000_000;
/** Text of this length cannot be over that limit, whatever it holds. */
export const SURELY_SMALL_LENGTH = LARGEST_VALUE / MOST_BYTES_PER_UNIT;
/** In characters of a spool row. */
export const LARGEST_RECORD = 64_000_000;
export const DEEPEST_NESTING = 500;
/** Postgres allows 1,600, and we add a few. */
export const MOST_COLUMNS = 1500;

export function tooDeep(): ConnectorError {
  return new ConnectorError(
    "fatal",
    `a value is nested deeper than the limit of ${DEEPEST_NESTING} levels; leave its field out with exclude_columns`,
  );
}

export function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeperThan(levels - 1, inner));
}
