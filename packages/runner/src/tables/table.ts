import {
  type Catalog,
  type Destination,
  type Layout,
  type StateRow,
  type Step,
  type StoredTable,
  type TableChange,
  type TableTarget,
  tempTableName,
} from "connector/core";
import { decodeState, encodeState, type Lane, type State, usesTempTable } from "./state.js";

export interface Update {
  table: Table;
  lanes: Lane | "both";
  next: Partial<State>;
  steps: Step[];
}

/** Another run committed first. What was read since the last commit is stale. */
export class Conflict extends Error {
  constructor() {
    super("another run committed to this table first");
  }
}

/** A table as this process last saw it. */
export class Table implements TableTarget {
  readonly tables: Map<string, Catalog>;
  /** What the destination holds, if anything. */
  saved?: State;
  /** Temp tables that were listed before the state was read, which alone makes it safe to drop those it does not name. */
  listedEarlier: string[] = [];
  #row?: StateRow;

  /** `state` may run ahead of `saved`, until the first write. */
  constructor(
    readonly name: string,
    readonly layout: Layout,
    public state: State,
    stored: StoredTable,
  ) {
    this.tables = stored.tables;
    this.#row = stored.state;
    this.saved = stored.state && decodeState(name, stored.state);
  }

  get tempTable(): string | undefined {
    return tempTableOf(this.name, this.state);
  }

  change({ lanes, next, steps }: Omit<Update, "table">): TableChange {
    const row = this.#row;
    const expect = row && {
      ...(lanes !== "refresh" && { live_token: row.live_token }),
      ...(lanes !== "live" && { refresh_token: row.refresh_token }),
    };
    return { table: this, expect, state: encodeState({ ...this.state, ...next }, lanes), steps };
  }

  accept({ next, lanes }: Update, change: TableChange): void {
    this.state = this.saved = { ...this.state, ...next };
    this.#row = { ...this.#row, ...change.state } as StateRow;
    if (lanes === "both") this.listedEarlier = [...this.tables.keys()];
  }

  async dropLeftovers(destination: Destination): Promise<void> {
    for (const name of leftovers(this.name, this.listedEarlier.splice(0), this.state)) {
      await destination.dropTempTable(name);
      this.tables.delete(name);
    }
  }
}

export function tempTableOf(table: string, { intent }: State): string | undefined {
  return intent && usesTempTable(intent) ? tempTableName(table, intent.id) : undefined;
}

/** The temp tables among `names` that the state does not name. */
export function leftovers(table: string, names: string[], state: State | undefined): string[] {
  return names.filter((name) => name.startsWith(tempTableName(table)) && name !== (state && tempTableOf(table, state)));
}

/** Commits the updates together, or throws. */
export async function commitUpdates(
  destination: Destination,
  jobId: string,
  updates: Update[],
  isBesideRead = false,
): Promise<void> {
  if (updates.length === 0) return;
  const changes = updates.map((update) => update.table.change(update));
  const result = await destination.commit({ jobId, changes, isBesideRead }).catch(async (error: unknown) => {
    if (await didCommit(destination, changes[0] as TableChange).catch(() => false)) return "committed";
    throw error;
  });
  if (result === "conflict") throw new Conflict();
  for (const [index, update] of updates.entries()) update.table.accept(update, changes[index] as TableChange);
}

/** Settles a commit whose reply was lost: only that commit can have written its tokens. */
async function didCommit(destination: Destination, { table, state }: TableChange): Promise<boolean> {
  const row = (await destination.inspect([table.name])).get(table.name)?.state;
  return row !== undefined && (row.live_token === state.live_token || row.refresh_token === state.refresh_token);
}
