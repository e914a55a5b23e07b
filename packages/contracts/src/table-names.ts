import { hash } from "node:crypto";

export const STATE_TABLE = "_connector_state";
export const OWN_TABLE_PREFIX = "_connector_";

/** The start of the name of everything that works for one table. Its length is fixed, however long that name is. */
export function workPrefix(table: string): string {
  return `${OWN_TABLE_PREFIX}${hash("sha256", table).slice(0, 12)}_`;
}

/** The temp table of a refresh. Without an id, what all of a table's temp tables start with. */
export function tempTableName(table: string, intentId = ""): string {
  return `${workPrefix(table)}tmp_${intentId}`;
}

/** Where the rows wait that a refresh removed. Without an id, what all of a table's waiting tables start with. */
export function waitingTableName(table: string, intentId = ""): string {
  return `${workPrefix(table)}old_${intentId}`;
}
