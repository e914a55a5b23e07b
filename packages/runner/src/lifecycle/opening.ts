import {
  ConfigError,
  ConnectorError,
  type Destination,
  type Layout,
  type Source,
  type Step,
} from "connector/contracts";
import type { Connection } from "../connection.js";
import type { StreamPlan } from "../plan.js";
import { tryUnseal } from "../privacy/sealed-state.js";
import { MOST_COLUMNS } from "../rows/limits.js";
import { lostTempTable, type Surveyed } from "../tables/survey.js";
import { Table } from "../tables/table.js";
import { type AssignedColumn, assignColumns } from "./assign-columns.js";
import { backFromFuture } from "./clock.js";
import { columnsToBlank, compareTerms, keepsKey, termsOf } from "./contract.js";
import { inspectColumns, lossOf } from "./damage.js";
import { assertWritable, describeAdoption, describeEvolution, layoutOf } from "./layout.js";
import { assertOwner } from "./owner.js";
import {
  hasLoaded,
  liveContents,
  newId,
  type Owner,
  restarted,
  type State,
  type TableState,
  type Terms,
  usesTempTable,
} from "./state.js";

export interface OpenedTable {
  table: Table;
  /** What the first write will change, to be told to the user then. */
  notes: string[];
  /** Why only a rebuild may go on with this table. */
  needsRebuild?: ConnectorError;
  /** Whether its position was given up, so that it lacks rows or values until the next sync has read everything. */
  startsOver: boolean;
}

export interface Opener {
  connection: Connection;
  source: Source;
  destination: Destination;
  /** The source's kind and account. */
  identity: string;
  /** The job. */
  id: string;
  operation: TableUse;
}

/** What a job does to a table, as far as that decides which tables it can take. */
export interface TableUse {
  /** Whether it replaces all of a stream's rows, and so may change what they are made from. */
  rebuilds?(stream: string, saved: State | undefined): boolean;
  /** True if records are sent to it, and cannot be asked for again. */
  isFed?: boolean;
}

/** The one comparison of a run's plan with its table. Each difference is applied, repaired, or left to a rebuild. */
export class Opening {
  readonly #now = Date.now();
  readonly #notes: string[] = [];
  readonly #repairs: Step[] = [];
  readonly #owner: Required<Owner>;
  #needsRebuild?: ConnectorError;
  #startsOver = false;

  constructor(
    private readonly job: Opener,
    private readonly plan: StreamPlan,
    private readonly surveyed: Surveyed,
  ) {
    this.#owner = { connection: job.connection.name, source: job.identity, stream: plan.stream };
  }

  open(): OpenedTable {
    const { plan, surveyed } = this;
    const { saved, hasRows } = surveyed;
    const catalog = surveyed.tables.get(plan.table);
    const before = this.#claim();
    const inspected = saved && catalog && inspectColumns(plan.fields, saved.table, catalog);
    // Without rows, a column that was never created, or is gone, has nothing to keep.
    const earlier = (inspected?.columns ?? []).filter(({ name }) => hasRows || catalog?.has(name));
    const columns = this.#assign(earlier);
    const layout = layoutOf(plan, columns);
    if (!saved && catalog) this.#notes.push(...describeAdoption(plan, layout, catalog));
    assertWritable(plan, layout, surveyed.required);

    const state = this.#proposedState(before, layout, columns);
    const isReplaced = plan.strategy === "full_refresh" && (state.table.contract ?? plan).strategy === "full_refresh";
    this.#mendColumns(state, inspected?.damage, layout, isReplaced);
    this.#compareTerms(state, layout, isReplaced);
    this.#mendClock(state);
    if (before && catalog)
      this.#describeColumns({ ...before.table, columns: earlier }, state.table, layout, isReplaced);
    return {
      table: new Table(plan.table, layout, state, surveyed, this.#repairs),
      notes: this.#notes,
      needsRebuild: this.#needsRebuild,
      startsOver: this.#startsOver,
    };
  }

  /** Checks that the table is this stream's to load. Returns its state, unless that has lost its rows. */
  #claim(): State | undefined {
    const { job, plan, surveyed } = this;
    const { name, saved } = surveyed;
    const exists = surveyed.tables.has(name);
    if (!saved && exists && !plan.settings.adopt) {
      throw new ConfigError(
        `The table ${name} exists, and connector did not make it. Give ${plan.stream} another target_table, or adopt: true to load into it`,
      );
    }
    if (!saved) return undefined;
    const loss = lossOf(name, saved, surveyed);
    // Dropping a table is the way to give up its name.
    if (exists || !loss) assertOwner(job.connection, name, saved.table.owner, this.#owner);
    if (!loss) return saved;

    this.#startsOver = true;
    if (job.operation.isFed)
      this.#stop("needs-person", `${loss}, and what was sent before cannot be read again. Send it anew`);
    else if (saved.table.shape.write === "historical" && plan.write === "historical")
      this.#stop(
        "needs-person",
        `${loss}, and the source lacks its earlier versions. Put its rows back, or start anew`,
      );
    else this.#notes.push(`${loss}, so it is loaded again from the start`);
    return undefined;
  }

  #assign(earlier: AssignedColumn[]): AssignedColumn[] {
    const { job, plan, surveyed } = this;
    const columns = assignColumns(plan.fields, earlier, surveyed.tables.get(plan.table), job.destination.traits);
    if (columns.length <= MOST_COLUMNS) return columns;
    throw new ConfigError(
      `The table ${plan.table} would have ${columns.length} columns, over the limit of ${MOST_COLUMNS}. Leave some out with exclude_columns`,
    );
  }

  #proposedState(before: State | undefined, layout: Layout, columns: AssignedColumn[]): State {
    const { name, saved, hasRows, tables } = this.surveyed;
    const generation = saved?.table.generation ?? 0;
    const state: State = {
      table: {
        epoch: newId(),
        generation,
        completed: [{ generation, madeBy: "sync", job: this.job.id }],
        formerNames: saved?.table.formerNames,
        ...madeAs(this.plan, layout),
        ...(before && { contract: undefined, ...before.table }),
        owner: this.#owner,
        columns,
      },
      live: before?.live ?? { cursor: null },
      intent: before?.intent ?? null,
    };
    if (hasRows && !liveContents(state)?.hasRows) state.live = { ...state.live, contents: { at: this.#now, hasRows } };
    // Format 1 does not say whether its position had rows, so an empty table may have been emptied.
    const mayBeEmptied = before && !before.table.contract && !hasRows && !state.intent && state.live.cursor !== null;
    if (mayBeEmptied && !this.job.operation.isFed && !this.job.source.sharesState?.([state.live.cursor]))
      this.#startOver(state, "the table has a position and no rows");
    if (state.intent && lostTempTable(name, state, tables)) {
      this.#notes.push("the unfinished refresh has lost its temp table, so it starts again");
      state.intent = restarted(state.intent, state.live, this.#now);
    }
    return state;
  }

  #mendColumns(state: State, damage: TableState["damage"], layout: Layout, isReplaced: boolean): void {
    const { table, intent } = state;
    if (damage && intent && usesTempTable(intent)) state.intent = restarted(intent, state.live, this.#now);
    if (damage && this.surveyed.hasRows) {
      const canMerge = damage.keepsKey && table.shape.write === "merge" && !this.job.operation.isFed;
      if (isReplaced) this.#notes.push(`${damage.what}, and is filled again`);
      else if (canMerge) this.#startOver(state, damage.what);
      // Stored, since a rebuild adds the column back and may then be abandoned.
      else table.damage = { ...damage, keepsKey: damage.keepsKey && (table.damage?.keepsKey ?? true) };
    }
    if (table.damage)
      this.#stop(
        "needs-person",
        `in the table ${this.plan.table}, ${table.damage.what}. Undo that, or ${describeRebuild(table, termsOf(this.plan, layout))}`,
      );
  }

  #compareTerms(state: State, layout: Layout, isReplaced: boolean): void {
    const { plan } = this;
    const wanted = termsOf(plan, layout);
    const { conflicts = [], losesPosition = false } = hasLoaded(state) ? compareTerms(state.table, wanted) : {};
    if (conflicts.length === 0) {
      state.table = { ...state.table, ...madeAs(plan, layout) };
      if (losesPosition && !isReplaced && !this.#startsOver)
        this.#startOver(state, plan.cursorKind ? "its cursor has changed" : "it has no cursor now");
    } else if (!isReplaced || state.table.shape.write === "historical") {
      const change = `${plan.stream} no longer fits the table ${plan.table}: ${conflicts.join("; ")}`;
      this.#stop("config", `${change}. Undo the change, or ${describeRebuild(state.table, wanted)}`);
    }
  }

  #mendClock(state: State): void {
    const back = backFromFuture(state, this.plan, this.#now);
    if (!back) return;
    if (this.surveyed.hasRows) this.#repairs.push({ kind: "cap-times", at: this.#now });
    if (back.stops)
      this.#stop(
        "needs-person",
        `${back.stops}. If this machine's clock is wrong, set it. Otherwise rebuild the table`,
      );
    // An appending table's position stays in the future until it is rebuilt, so that no sync goes on from elsewhere.
    if (back.stops && this.plan.write === "append") return;
    Object.assign(state, back.state);
    this.#notes.push(back.note);
  }

  #describeColumns(before: TableState, table: TableState, layout: Layout, isReplaced: boolean): void {
    const { job, plan, surveyed } = this;
    const wanted = termsOf(plan, layout);
    const replacesRows = isReplaced || job.operation.rebuilds?.(plan.stream, surveyed.saved);
    const carries = layout.write !== "append" && layout.key.length > 0 && keepsKey(table, wanted);
    const blank = replacesRows ? columnsToBlank(table, wanted, layout) : [];
    const keepsValues = (column: string): boolean => !replacesRows || (carries && !blank.includes(column));
    if (replacesRows && !carries && surveyed.hasRows) this.#assertKeepsReferenced(table, layout, blank);
    this.#notes.push(...describeEvolution(before, table.columns, madeAs(plan, layout).fields, keepsValues));
  }

  #assertKeepsReferenced(table: TableState, layout: Layout, blank: string[]): void {
    const isAmong = (columns: { name: string }[], name: string): boolean =>
      columns.some((column) => column.name === name);
    const orphaned = this.surveyed.referenced.find(
      (name) => isAmong(table.columns, name) && (blank.includes(name) || !isAmong(layout.columns, name)),
    );
    if (orphaned === undefined) return;
    throw new ConfigError(
      `A foreign key refers to ${this.plan.table}.${orphaned}, which would lose its values, and the rows that refer to them with it. Undo the change to that field, or drop the foreign key`,
    );
  }

  #startOver(state: State, cause: string): void {
    state.live = { cursor: null, at: state.live.at, contents: liveContents(state) };
    state.intent &&= restarted(state.intent, state.live, this.#now);
    this.#notes.push(`${cause}, so everything is read again and merged`);
    this.#startsOver = true;
  }

  /** Leaves the table to a rebuild. The first cause counts, and ends in what that command is for. */
  #stop(kind: "config" | "needs-person", cause: string): void {
    const { connection, operation, source } = this.job;
    const isShared = source.sharesState?.([tryUnseal(connection, this.surveyed.saved?.live.cursor ?? null) ?? null]);
    const command = operation.isFed
      ? "a refresh that removes its records"
      : connection.spell("refresh --remove", isShared ? undefined : this.plan.stream);
    const message = `${cause} with ${command}`;
    this.#needsRebuild ??= kind === "config" ? new ConfigError(message) : new ConnectorError(kind, message);
  }
}

/** What a table's state says of rows that this plan makes. */
export function madeAs(plan: StreamPlan, layout: Layout): Required<Terms> & Pick<TableState, "fields" | "windowed"> {
  const fields = plan.fields.map(({ name }) => name);
  return { ...termsOf(plan, layout), fields, windowed: plan.cursorKind === "window" };
}

function describeRebuild(table: TableState, wanted: Required<Terms>): string {
  if (table.shape.write !== "historical") return "rebuild the table";
  return keepsKey(table, wanted)
    ? "rebuild the table, whose earlier versions stay without the columns concerned,"
    : "give the stream another target_table, or rebuild the table without its earlier versions";
}
