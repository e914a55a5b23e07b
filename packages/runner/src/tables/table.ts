import {
  type Catalog,
  type Destination,
  type Layout,
  type StateRow,
  type Step,
  type StoredTable,
  type TableChange,
  type TableTarget,
  type Tally,
  tempTableName,
} from "connector/contracts";
import {
  decodeState,
  encodeState,
  type Lane,
  type LaneState,
  liveContents,
  newId,
  type State,
  usesTempTable,
} from "../lifecycle/state.js";

export interface Update {
  table: Table;
  lanes: Lane | "both";
  next: Partial<State>;
  steps: Step[];
  /** A table that `next` says has rows, although the steps may take its last. */
  mayEmpty?: string;
  /** Makes the refresh lane read again whatever it has not committed yet. */
  interruptsRefresh?: boolean;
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
  readonly referenced: string[];
  hasRows: boolean;
  /** What the destination holds, if anything. */
  saved?: State;
  /** Temp tables that were listed before the state was read, which alone makes it safe to drop those it does not name. */
  listedEarlier: string[];
  #row?: StateRow;

  /** `state` may run ahead of `saved`, until the first write. */
  constructor(
    readonly name: string,
    readonly layout: Layout,
    public state: State,
    stored: StoredTable & { listedEarlier?: string[] },
    /** What must be done to its rows along with the first write of `state`. */
    readonly repairs: Step[] = [],
  ) {
    this.tables = stored.tables;
    this.referenced = stored.referenced;
    this.hasRows = stored.hasRows;
    this.listedEarlier = stored.listedEarlier ?? [];
    this.#row = stored.state;
    this.saved = stored.state && decodeState(name, stored.state);
  }

  get tempTable(): string | undefined {
    return tempTableOf(this.name, this.state);
  }

  change({ lanes, next, steps, mayEmpty, interruptsRefresh }: Omit<Update, "table">): TableChange {
    const row = this.#row;
    const expect = row && {
      ...(lanes !== "refresh" && { live_token: row.live_token }),
      ...(lanes !== "live" && { refresh_token: row.refresh_token }),
    };
    const state = { ...this.state, ...next };
    const { live_state, refresh_state } = mayEmpty === undefined ? {} : encodeState(emptied(state, lanes), lanes);
    return {
      table: this,
      expect,
      expectsRows: liveContents(this.state)?.hasRows && steps.some((step) => this.#buildsOnRows(step)),
      state: { ...encodeState(state, lanes), ...(interruptsRefresh && { refresh_token: newId() }) },
      steps,
      ifEmpty:
        mayEmpty === undefined
          ? undefined
          : { table: mayEmpty, state: lanes === "refresh" ? { refresh_state } : { live_state } },
    };
  }

  accept({ next, lanes }: Update, change: TableChange, tally: Tally | undefined): void {
    const state = { ...this.state, ...next };
    this.state = this.saved = tally?.isEmpty ? emptied(state, lanes) : state;
    // The other lane's state was not read, so a token that interrupts it is not this run's to compare.
    const unread = lanes === "live" && { refresh_token: this.#row?.refresh_token };
    this.#row = { ...this.#row, ...change.state, ...unread } as StateRow;
    this.hasRows ||= liveContents(this.state)?.hasRows ?? false;
    if (lanes === "both") this.listedEarlier = [...this.tables.keys()];
  }

  #buildsOnRows(step: Step): boolean {
    return step.kind === "load" ? step.into === this.name : step.kind !== "swap" && step.kind !== "erase";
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

function emptied(state: State, lanes: Update["lanes"]): State {
  const { live, intent } = state;
  const contents = (lane: LaneState): LaneState["contents"] => ({ at: lane.contents?.at ?? 0, hasRows: false });
  return lanes === "refresh" && intent
    ? { ...state, intent: { ...intent, contents: contents(intent) } }
    : { ...state, live: { ...live, contents: contents(live) } };
}

/** Commits the updates together, or throws. A commit whose reply was lost has no tallies. */
export async function commitUpdates(
  destination: Destination,
  jobId: string,
  updates: Update[],
  isBesideRead = false,
): Promise<Map<string, Tally>> {
  if (updates.length === 0) return new Map();
  const changes = updates.map((update) => update.table.change(update));
  const tallies = await destination.commit({ jobId, changes, isBesideRead }).catch(async (error: unknown) => {
    if (await didCommit(destination, changes[0] as TableChange).catch(() => false)) return new Map<string, Tally>();
    throw error;
  });
  if (tallies === "conflict") throw new Conflict();
  for (const [index, update] of updates.entries())
    update.table.accept(update, changes[index] as TableChange, tallies.get(update.table.name));
  return tallies;
}

/** Settles a commit whose reply was lost: only that commit can have written its tokens. */
async function didCommit(destination: Destination, { table, state }: TableChange): Promise<boolean> {
  const row = (await destination.inspect([table.name])).get(table.name)?.state;
  return row !== undefined && (row.live_token === state.live_token || row.refresh_token === state.refresh_token);
}
