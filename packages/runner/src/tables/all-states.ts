import { type Destination, parseJson } from "connector/contracts";
import type { Erasure, TableState } from "../lifecycle/index.js";

/** Of every table in the destination, whoever owns it. Another connection's may be in a format that is newer. */
async function tableStates(destination: Destination): Promise<[string, Partial<TableState>][]> {
  return [...(await destination.states())].map(([table, row]) => [
    table,
    parseJson(row.table_state) as Partial<TableState>,
  ]);
}

export async function storedErasures(destination: Destination): Promise<Erasure[]> {
  return (await tableStates(destination)).flatMap(([, state]) => state.erasures ?? []);
}

/** The tables that a connection has loaded, also those that its configuration no longer names, with their streams. */
export async function tablesOwnedBy(connection: string, destination: Destination): Promise<Map<string, string>> {
  const states = await tableStates(destination);
  return new Map(
    states.flatMap(([table, { owner }]) => (owner?.connection === connection ? [[table, owner.stream]] : [])),
  );
}
