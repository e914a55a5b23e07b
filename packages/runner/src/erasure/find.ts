import type { Catalog, Destination, Match } from "connector/contracts";
import { type Erasure, isPlaceholder, loadedFields } from "../lifecycle/index.js";
import { cellWriters } from "../rows/cells.js";
import { isNumeric } from "../rows/cursor-cells.js";
import type { Table } from "../tables/table.js";
import { erasedTest, type RecordTest } from "./erased-test.js";
import type { Person } from "./person.js";
import { holdersOf } from "./stored-values.js";

export interface Found {
  /** By table, for those that have any. */
  matches: Map<string, Match[]>;
  /** How many rows match in the live table, and in those beside it. */
  rows: number;
  rowsBeside: number;
}

/** The database narrows the search, and the test that loads use decides, so both mean the same by a match. */
export async function findRows(
  destination: Destination,
  table: Table,
  person: Person,
  erasure: Erasure,
): Promise<Found> {
  const found: Found = { matches: new Map(), rows: 0, rowsBeside: 0 };
  if (isPlaceholder(table.state)) return found;
  const isErased = erasedTest([erasure], loadedFields(table.state.table)) as RecordTest;
  const writers = cellWriters(destination.traits);
  for (const name of table.existingTables) {
    const matches: Match[] = [];
    for (const { column, recordsOf } of holdersOf(person.path, table.state.table, table.tables.get(name) as Catalog)) {
      const isNumber = isNumeric(column.type);
      const asNumber = isNumber && person.path.length === 1 ? writers[column.type](person.value) : undefined;
      const sought = isNumber ? (typeof asNumber === "string" ? [asNumber] : []) : person.texts;
      if (sought.length === 0 || !(isNumber || column.type === "string" || column.type === "json")) continue;
      const texts: string[] = [];
      await destination.search(name, { column, texts: sought }, (text, rows) => {
        if (!isNumber && !recordsOf(text).some(isErased)) return;
        texts.push(text);
        found[name === table.name ? "rows" : "rowsBeside"] += rows;
      });
      if (texts.length > 0) matches.push({ column, texts: isNumber ? sought : texts });
    }
    if (matches.length > 0) found.matches.set(name, matches);
  }
  return found;
}
