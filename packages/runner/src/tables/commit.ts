import type { Destination, TableChange, Tally } from "connector/contracts";
import type { Transition } from "../lifecycle/index.js";
import type { Table } from "./table.js";

export interface Update {
  table: Table;
  transition: Transition;
}

/** Another job committed first. What was read since the last commit is stale. */
export class Conflict extends Error {
  constructor() {
    super("another run committed to this table first");
  }
}

/** Commits together those of the updates that write, or throws. A commit whose reply was lost has no tallies. */
export async function commit(
  destination: Destination,
  jobId: string,
  updates: Update[],
  isBesideRead = false,
): Promise<Map<string, Tally>> {
  const writes = updates.flatMap(({ table, transition: { state, write } }) =>
    write ? { table, state, write, change: table.change(state, write) } : [],
  );
  const changes = writes.map(({ change }) => change);
  const [first] = changes;
  if (!first) return new Map();
  const tallies = await destination.commit({ jobId, changes, isBesideRead }).catch(async (error: unknown) => {
    if (await didCommit(destination, first).catch(() => false)) return new Map<string, Tally>();
    throw error;
  });
  if (tallies === "conflict") throw new Conflict();
  for (const { table, state, write, change } of writes) table.accept(state, write, change, tallies.get(table.name));
  return tallies;
}

/** Settles a commit whose reply was lost: only that commit can have written its tokens. */
async function didCommit(destination: Destination, { table, state }: TableChange): Promise<boolean> {
  const row = (await destination.inspect([table.name])).get(table.name)?.state;
  return row !== undefined && (row.live_token === state.live_token || row.refresh_token === state.refresh_token);
}
