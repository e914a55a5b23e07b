import type { Destination, StoredTable } from "connector/contracts";
import { lossOf, lostTempTable, type State } from "../lifecycle/index.js";
import { decodeState } from "./state-row.js";
import { leftovers } from "./table.js";

/** A table as the destination has it. */
export interface Surveyed extends StoredTable {
  name: string;
  saved?: State;
  /** Its temp tables, as listed before the state was read, where some may be left over. */
  listedEarlier: string[];
}

export async function surveyTables(
  destination: Destination,
  names: string[],
  mayWriteNext = false,
): Promise<Map<string, Surveyed>> {
  const first = await destination.inspect(names, mayWriteNext);
  // A catalog and a state row may be read an instant apart, so whatever they disagree on is looked at again.
  const second = await destination.inspect(names.filter((name) => disagrees(name, first.get(name) as StoredTable)));
  return new Map(
    [...first].map(([name, earlier]) => {
      const stored = second.get(name) ?? earlier;
      const listedEarlier = second.has(name) ? [...earlier.tables.keys()] : [];
      return [name, { ...stored, name, saved: stored.state && decodeState(name, stored.state), listedEarlier }];
    }),
  );
}

function disagrees(name: string, stored: StoredTable): boolean {
  const { state: row, tables } = stored;
  const state = row && decodeState(name, row);
  if (leftovers(name, [...tables.keys()], state).length > 0) return true;
  return state ? lossOf(name, state, stored) !== undefined || lostTempTable(name, state, tables) : tables.has(name);
}
