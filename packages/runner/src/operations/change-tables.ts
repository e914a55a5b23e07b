import type { Tally } from "connector/contracts";
import type { Connection } from "../connection.js";
import { assertOwner, type Event, type State } from "../lifecycle/index.js";
import { retrying } from "../run/retrying.js";
import { commit } from "../tables/commit.js";
import { assertNoRival } from "../tables/rivals.js";
import { storedStreams } from "../tables/stored-streams.js";
import type { Table } from "../tables/table.js";

export interface OwnedTable {
  stream: string;
  table: Table;
}

export interface ChangedTable extends OwnedTable {
  before: State;
  /** How many rows a clear took. */
  removed: number;
  /** Undefined if the commit's reply was lost. */
  tally?: Tally;
}

export async function ownedTables(connection: Connection): Promise<OwnedTable[]> {
  const owned: OwnedTable[] = [];
  for (const { stream, tableName, table, foreign } of await storedStreams(connection)) {
    const state = table?.state ?? foreign;
    if (!state) continue;
    const owner = { connection: connection.name, source: await connection.sourceIdentity(), stream };
    assertOwner(tableName, state.table.owner, { owner, spell: connection.spell });
    if (table) owned.push({ stream, table });
  }
  const unclaimed = owned.filter(({ table }) => table.state.table.owner && !table.state.table.owner.connection);
  await assertNoRival(
    connection,
    unclaimed.map(({ table }) => table.name),
  );
  return owned;
}

/** Commits one event to each table, all together, whatever other jobs are doing. Returns those that it changed. */
export async function changeTables(
  connection: Connection,
  jobId: string,
  eventOf: (stream: string) => Event,
): Promise<ChangedTable[]> {
  const destination = await connection.destination();
  const changed = await retrying(connection, async () => {
    const updates = [];
    for (const { stream, table } of await ownedTables(connection)) {
      const transition = table.advance(eventOf(stream));
      const clear = transition.write?.steps.find((step) => step.kind === "clear");
      const removed = (clear && (await destination.measure(table, clear))?.removed) ?? 0;
      if (transition.write) updates.push({ stream, table, transition, before: table.state, removed });
    }
    const tallies = await commit(destination, jobId, updates);
    return updates.map((update) => ({ ...update, tally: tallies.get(update.table.name) }));
  });
  for (const { table } of changed) await table.dropLeftovers(destination);
  return changed;
}
