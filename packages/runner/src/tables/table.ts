import {
  type Catalog,
  type Destination,
  type Layout,
  type StateRow,
  type StoredTable,
  type TableChange,
  type Tally,
  tempTableName,
  waitingTableName,
} from "connector/contracts";
import {
  advance,
  type Event,
  type KnownTable,
  liveContents,
  type Moment,
  type State,
  type Transition,
  type Write,
  workTablesOf,
} from "../lifecycle/index.js";
import { encodeState, newId } from "./state-row.js";

export const thisMoment = (): Moment => ({ now: Date.now(), newId });

/** A table as this process last saw it. Only the life cycle's transitions change its state. */
export class Table {
  readonly tables: Map<string, Catalog>;
  readonly referenced: string[];
  hasRows: boolean;
  #state: State;
  #saved?: State;
  #row?: StateRow;
  /** Temp tables that were listed before the state was read. Only those are safe to drop if it does not name them. */
  #listedEarlier: string[];

  /** Without a layout, it has the one that its state describes. */
  constructor(
    readonly name: string,
    stored: Omit<StoredTable, "required" | "clockLead"> & { saved?: State; listedEarlier?: string[] },
    state: State,
    readonly layout: Layout = { ...state.table.shape, columns: state.table.columns, order: [] },
  ) {
    this.tables = stored.tables;
    this.referenced = stored.referenced;
    this.hasRows = stored.hasRows;
    this.#state = state;
    this.#saved = stored.saved;
    this.#row = stored.state;
    this.#listedEarlier = stored.listedEarlier ?? [];
  }

  get state(): State {
    return this.#state;
  }

  get saved(): State | undefined {
    return this.#saved;
  }

  /** Changes with every commit. */
  get version(): string {
    return `${this.#row?.live_token}${this.#row?.refresh_token}`;
  }

  /** The live table and those beside it that the state names, as far as they exist. */
  get existingTables(): string[] {
    return [this.name, ...workTablesOf(this.name, this.#state)].filter((name) => this.tables.has(name));
  }

  withLayout(layout: Layout): Table {
    const { tables, referenced, hasRows, saved } = this;
    return new Table(this.name, { tables, referenced, hasRows, saved, state: this.#row }, this.#state, layout);
  }

  /** A proposed state holds at once. One with a `write` holds when that has been committed. */
  advance(event: Event, moment = thisMoment()): Transition {
    const { name, layout, tables, referenced, hasRows, state, saved } = this;
    const known: KnownTable = { name, layout, tables, referenced, hasRows, state, saved };
    const transition = advance(known, event, moment);
    if (!transition.write) this.#state = transition.state;
    return transition;
  }

  /** What to ask of the destination for this write. */
  change(state: State, { tokens, steps, expectsRows, ifEmpty, interruptsRefresh }: Write): TableChange {
    const row = this.#row;
    const expect = row && {
      ...(tokens !== "refresh" && { live_token: row.live_token }),
      ...(tokens !== "live" && { refresh_token: row.refresh_token }),
    };
    const { live_state, refresh_state } = ifEmpty ? encodeState(ifEmpty.state, tokens) : {};
    return {
      table: this,
      expect,
      expectsRows,
      state: { ...encodeState(state, tokens), ...(interruptsRefresh && { refresh_token: newId() }) },
      steps,
      ifEmpty: ifEmpty && { table: ifEmpty.table, state: tokens === "refresh" ? { refresh_state } : { live_state } },
    };
  }

  /** Takes in a write that has been committed. */
  accept(state: State, { tokens, ifEmpty }: Write, change: TableChange, tally: Tally | undefined): void {
    this.#state = this.#saved = tally?.isEmpty && ifEmpty ? ifEmpty.state : state;
    // The other lane's state was not read, so a token that interrupts it is not this job's to compare.
    const unread = tokens === "live" && { refresh_token: this.#row?.refresh_token };
    this.#row = { ...this.#row, ...change.state, ...unread } as StateRow;
    this.hasRows ||= liveContents(this.#state)?.hasRows ?? false;
    if (tokens === "both") this.#listedEarlier = [...this.tables.keys()];
  }

  async dropLeftovers(destination: Destination): Promise<void> {
    for (const name of leftovers(this.name, this.#listedEarlier.splice(0), this.#state)) {
      await destination.dropTempTable(name);
      this.tables.delete(name);
    }
  }
}

/** The temp tables and waiting tables among `names` that the state does not name. */
export function leftovers(table: string, names: string[], state: State | undefined): string[] {
  const needed = state ? workTablesOf(table, state) : [];
  const prefixes = [tempTableName(table), waitingTableName(table)];
  return names.filter((name) => prefixes.some((prefix) => name.startsWith(prefix)) && !needed.includes(name));
}
