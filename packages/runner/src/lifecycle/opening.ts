import {
  ConfigError,
  ConnectorError,
  DELETED_AT,
  type DestinationTraits,
  type Layout,
  type Step,
  type StoredTable,
} from "connector/contracts";
import { MOST_COLUMNS } from "../rows/limits.js";
import type { StreamPlan } from "../stream-plan.js";
import { type AssignedColumn, assignColumns } from "./assign-columns.js";
import { backFromFuture } from "./clock.js";
import { columnsToBlank, compareTerms, keepsKey, madeAs, stalePaths, termsOf } from "./contract.js";
import { inspectColumns, lossOf, lostTempTable } from "./damage.js";
import { mergedErasures } from "./erasures.js";
import { hasLoaded, isPlaceholder, liveContents, usesTempTable } from "./facts.js";
import { rebuilds } from "./goals.js";
import { assertKeepsReferenced, assertWritable, describeAdoption, describeEvolution, layoutOf } from "./layout.js";
import { assertOwner } from "./owner.js";
import { unexpired } from "./removals.js";
import { restarted } from "./restart.js";
import type { Erasure, State, TableState, Terms } from "./state.js";
import type { Findings, Moment, Work } from "./types.js";

/** A table as the destination has it, with what else it takes to judge it. */
export interface Found extends Omit<StoredTable, "state"> {
  name: string;
  saved?: State;
  traits: DestinationTraits;
  /** Whether its stored cursor is one that all of the source's streams share. */
  sharesState: boolean;
  /** The highest in a table that has no state, but may have been ours once. A refresh removes only lower ones. */
  adoptedGeneration?: number;
  /** For a table that has no owner: those of its connection's other tables that are meant for it too. */
  erasures?: Erasure[];
}

interface Opened {
  layout: Layout;
  state: State;
  /** What must be done to its rows when `state` is first stored. */
  repairs: Step[];
  findings: Findings;
}

/** The one comparison of a job's plan with its table. Each difference is applied, repaired, or left to a rebuild. */
export function openTable(found: Found, work: Work, moment: Moment): Opened {
  const { saved } = found;
  const erasures = mergedErasures(saved?.table.erasures, found.erasures);
  if (!saved || !isPlaceholder(saved)) return new Opening({ ...found, erasures }, work, moment).open();
  const opened = new Opening({ ...found, saved: undefined, erasures }, work, moment).open();
  // Two first jobs must not take each other's new epoch for a clear.
  opened.state.table.epoch = saved.table.epoch;
  return opened;
}

class Opening {
  readonly #notes: string[] = [];
  readonly #repairs: Step[] = [];
  readonly #isFed: boolean;
  private readonly plan: StreamPlan;
  #needsRebuild?: ConnectorError;
  #startsOver = false;

  constructor(
    private readonly found: Found,
    private readonly work: Work,
    private readonly moment: Moment,
  ) {
    this.plan = work.plan;
    this.#isFed = work.goal.kind === "receive";
  }

  open(): Opened {
    const { plan, found } = this;
    const { saved, hasRows } = found;
    const catalog = found.tables.get(plan.table);
    const before = this.#claim();
    const inspected = saved && catalog && inspectColumns(plan.fields, saved.table, catalog);
    // Without rows, a column that was never created, or is gone, has nothing to keep.
    const earlier = (inspected?.columns ?? []).filter(({ name }) => hasRows || catalog?.has(name));
    const columns = this.#assign(earlier);
    const layout = layoutOf(plan, columns);
    if (!saved && catalog) this.#notes.push(...describeAdoption(plan, layout, catalog));
    assertWritable(plan, layout, found.required);

    const state = this.#proposedState(before, layout, columns);
    const isReplaced = plan.strategy === "full_refresh" && (state.table.contract ?? plan).strategy === "full_refresh";
    this.#mendColumns(state, inspected?.damage, layout, isReplaced);
    this.#compareTerms(state, layout, isReplaced);
    this.#mendClock(state);
    if (before && catalog) this.#changeColumns({ ...before.table, columns: earlier }, state.table, layout, isReplaced);
    const protectsMore = saved !== undefined && stalePaths(saved.table, termsOf(plan, layout)).length > 0;
    this.#notePrivacy(state, protectsMore && !before);
    const findings = {
      notes: this.#notes,
      needsRebuild: this.#needsRebuild,
      startsOver: this.#startsOver,
      protectsMore,
    };
    return { layout, state, repairs: this.#repairs, findings };
  }

  /** Checks that the table is this stream's to load. Returns its state, unless that has lost its rows. */
  #claim(): State | undefined {
    const { plan, found } = this;
    const { name, saved } = found;
    const exists = found.tables.has(name);
    if (!saved && exists && !plan.settings.adopt) {
      throw new ConfigError(
        `The table ${name} exists, and connector did not make it. Give ${plan.stream} another target_table, or adopt: true to load into it`,
      );
    }
    if (!saved) return undefined;
    const loss = lossOf(name, saved, found);
    // Dropping a table is the way to give up its name.
    if (exists || !loss) assertOwner(name, saved.table.owner, this.work);
    if (!loss) return saved;

    this.#startsOver = true;
    if (this.#isFed) this.#stop("needs-person", `${loss}, and what was sent before cannot be read again. Send it anew`);
    else if (saved.table.shape.write === "historical" && plan.write === "historical")
      this.#stop(
        "needs-person",
        `${loss}, and the source lacks its earlier versions. Put its rows back, or start anew`,
      );
    else this.#notes.push(`${loss}, so it is loaded again from the start`);
    return undefined;
  }

  #assign(earlier: AssignedColumn[]): AssignedColumn[] {
    const { plan, found } = this;
    const marks = plan.settings.deletes === "mark";
    if (marks && earlier.some(({ name }) => name === DELETED_AT.name))
      throw new ConfigError(
        `The table ${plan.table} has a field in the column _deleted_at, which deletes: mark needs. Give ${plan.stream} another target_table`,
      );
    const reservedNames = [...found.traits.reservedNames, ...(marks ? [DELETED_AT.name] : [])];
    const columns = assignColumns(plan.fields, earlier, found.tables.get(plan.table), {
      ...found.traits,
      reservedNames,
    });
    if (columns.length <= MOST_COLUMNS) return columns;
    throw new ConfigError(
      `The table ${plan.table} would have ${columns.length} columns, over the limit of ${MOST_COLUMNS}. Leave some out with exclude_columns`,
    );
  }

  #proposedState(before: State | undefined, layout: Layout, columns: AssignedColumn[]): State {
    const { name, saved, hasRows, tables } = this.found;
    const generation = saved?.table.generation ?? this.found.adoptedGeneration ?? 0;
    const state: State = {
      table: {
        epoch: this.moment.newId(),
        generation,
        completed: [{ generation, madeBy: "sync", job: this.work.job }],
        formerNames: saved?.table.formerNames,
        ...madeAs(this.plan, layout),
        ...(before && { contract: undefined, ...before.table }),
        owner: this.work.owner,
        columns,
        ...(hasRows && !before?.table.contract && { predatesContract: true }),
        removals: unexpired(before?.table.removals, this.plan.settings.keep_removed, this.moment.now),
        erasures: this.found.erasures,
      },
      live: before?.live ?? { cursor: null },
      intent: before?.intent ?? null,
    };
    if (hasRows && !liveContents(state)?.hasRows)
      state.live = { ...state.live, contents: { at: this.moment.now, hasRows } };
    // Format 1 does not say whether its position had rows, so an empty table may have been emptied.
    const mayBeEmptied = before && !before.table.contract && !hasRows && !state.intent && state.live.cursor !== null;
    if (mayBeEmptied && !this.#isFed && !this.found.sharesState)
      this.#startOver(state, "the table has a position and no rows");
    if (state.intent && lostTempTable(name, state, tables)) {
      this.#notes.push("the unfinished refresh has lost its temp table, so it starts again");
      state.intent = restarted(state.intent, state.live, this.moment);
    }
    return state;
  }

  #mendColumns(state: State, damage: TableState["damage"], layout: Layout, isReplaced: boolean): void {
    const { table, intent } = state;
    if (damage && intent && usesTempTable(intent)) state.intent = restarted(intent, state.live, this.moment);
    if (damage && this.found.hasRows) {
      const canMerge = damage.keepsKey && table.shape.write === "merge" && !this.#isFed;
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
    const back = backFromFuture(state, this.plan, this.moment);
    if (!back) return;
    if (this.found.hasRows) this.#repairs.push({ kind: "cap-times", at: this.moment.now });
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

  /** Tells what becomes of the columns that come and go, and refuses to empty one that a foreign key needs. */
  #changeColumns(before: TableState, table: TableState, layout: Layout, isReplaced: boolean): void {
    const { work, plan, found } = this;
    const wanted = termsOf(plan, layout);
    const replacesRows = isReplaced || rebuilds(work.goal, found.saved);
    const carries = layout.write !== "append" && layout.key.length > 0 && keepsKey(table, wanted);
    const blank = replacesRows ? columnsToBlank(table, wanted, layout) : [];
    const keepsValues = (column: string): boolean => !replacesRows || (carries && !blank.includes(column));
    if (replacesRows && !carries && found.hasRows) assertKeepsReferenced(found, table, layout, blank);
    this.#notes.push(...describeEvolution(before, table.columns, madeAs(plan, layout).fields, keepsValues));
  }

  /** Without a swap, values in clear can leave with rows that were deleted by hand, or with a child stream's cursor. */
  #notePrivacy({ table }: State, hasLostClearRows: boolean): void {
    const { saved } = this.found;
    const { isGuarded } = this.work;
    const hasClearCursor =
      isGuarded && !this.plan.privacy && saved && !saved.table.isGuarded && saved.live.cursor !== null;
    if (hasLostClearRows || hasClearCursor || saved?.table.needsScrub) table.needsScrub = true;
    table.isGuarded = isGuarded || undefined;
  }

  #startOver(state: State, cause: string): void {
    state.live = { cursor: null, at: state.live.at, contents: liveContents(state) };
    state.intent &&= restarted(state.intent, state.live, this.moment);
    this.#notes.push(`${cause}, so everything is read again and merged`);
    this.#startsOver = true;
  }

  /** Leaves the table to a rebuild. The first cause counts, and ends in what that command is for. */
  #stop(kind: "config" | "needs-person", cause: string): void {
    const command = this.#isFed
      ? "a refresh that removes its records"
      : this.work.spell(
          this.found.saved?.intent?.isHeld ? "refresh --publish" : "refresh --remove",
          this.found.sharesState ? undefined : this.plan.stream,
        );
    const message = `${cause} with ${command}`;
    this.#needsRebuild ??= kind === "config" ? new ConfigError(message) : new ConnectorError(kind, message);
  }
}

function describeRebuild(table: TableState, wanted: Required<Terms>): string {
  if (table.shape.write !== "historical") return "rebuild the table";
  return keepsKey(table, wanted)
    ? "rebuild the table, whose earlier versions stay without the columns concerned,"
    : "give the stream another target_table, or rebuild the table without its earlier versions";
}
