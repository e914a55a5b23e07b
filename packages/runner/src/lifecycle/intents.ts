import { extractionTime } from "./clock.js";
import { compareTerms, termsOf } from "./contract.js";
import { tempTableOf } from "./facts.js";
import type { Intent, State, Terms } from "./state.js";
import type { KnownTable, Moment, Work } from "./types.js";

/** What an intent is for. */
export type Aim = Pick<Intent, "mode" | "keep" | "backfill" | "isHeld">;

/** The state with a new intent, in place of any other. */
export function begin({ state, layout }: KnownTable, { job, plan }: Work, aim: Aim, { now, newId }: Moment): State {
  const generation = state.table.generation + (aim.mode === "backfill" ? 0 : 1);
  const intent: Intent = {
    id: newId(),
    ...aim,
    job,
    startedAt: extractionTime(state, now),
    generation,
    ...termsOf(plan, layout),
    before: { cursor: state.live.cursor, position: state.live.position, at: state.live.at },
    cursor: null,
    complete: false,
  };
  // A Retain writes to the live table, so syncs stamp its generation from now on.
  return { ...state, table: aim.mode === "retain" ? { ...state.table, generation } : state.table, intent };
}

export function sameAim(a: Aim, b: Aim): boolean {
  const [first, second] = [a.backfill, b.backfill];
  return (
    a.mode === b.mode && a.keep === b.keep && first?.asTyped === second?.asTyped && first?.remove === second?.remove
  );
}

/** Whether the work can add to what was read under these terms, from where that read stopped. */
export function canContinue({ layout }: KnownTable, { plan }: Work, terms: Terms): boolean {
  const { conflicts, losesPosition } = compareTerms(terms, termsOf(plan, layout));
  return conflicts.length === 0 && !losesPosition;
}

/** Whether the temp table was filled before the stream had one of its columns, so that its rows lack those values. */
export function lacksColumns({ name, state, tables, layout }: KnownTable): boolean {
  const filled = tables.get(tempTableOf(name, state) ?? "");
  return filled !== undefined && layout.columns.some((column) => !filled.has(column.name));
}

/** A refresh records how many rows the table had, which `generations` shows. */
export function lacksRowCount({ intent }: State): boolean {
  return intent !== null && !intent.backfill && intent.before.rows === undefined;
}

export function countRows(state: State, rows: number): State {
  const { intent } = state;
  return { ...state, intent: intent && { ...intent, before: { ...intent.before, rows } } };
}
