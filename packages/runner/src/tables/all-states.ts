import { type Destination, parseJson } from "connector/contracts";
import type { Erasure, Owner, TableState } from "../lifecycle/index.js";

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

/** The tables that a connection has loaded, also those that its configuration no longer names, or that a rename left behind. */
export async function tablesOwnedBy(
  connection: string,
  configured: string[],
  destination: Destination,
): Promise<Map<string, Owner>> {
  const owned = (await tableStates(destination)).flatMap(([table, { owner, formerNames = [] }]) =>
    owner ? { table, owner, formerNames } : [],
  );
  const ours = owned.filter(({ owner }) => owner.connection === connection);
  // A program's identity is its connection's name, unless it is given one.
  const wasOurs = ({ connection: former = "", source }: Owner): boolean =>
    !configured.includes(former) &&
    ours.some(
      ({ owner, formerNames }) =>
        formerNames.some((names) => names.connection === former) &&
        (owner.source === source || source.endsWith(` ${former}`)),
    );
  return new Map([...ours, ...owned.filter(({ owner }) => wasOurs(owner))].map(({ table, owner }) => [table, owner]));
}
