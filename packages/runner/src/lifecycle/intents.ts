import type { Job } from "../run/job.js";
import type { Task } from "../run/task.js";
import { extractionTime } from "./clock.js";
import { compareTerms, termsOf } from "./contract.js";
import { type Intent, newId, type Terms } from "./state.js";

export type Aim = Pick<Intent, "mode" | "keep" | "backfill">;

/** Proposes a new intent for the task. It is stored before the first row that belongs to it. */
export function beginIntent(job: Job, task: Task, aim: Aim): void {
  const { state, layout } = task.table;
  const generation = state.table.generation + (aim.mode === "backfill" ? 0 : 1);
  const intent: Intent = {
    id: newId(),
    ...aim,
    job: job.id,
    startedAt: extractionTime(state),
    generation,
    ...termsOf(task.plan, layout),
    before: { cursor: state.live.cursor, position: state.live.position, at: state.live.at },
    cursor: null,
    complete: false,
  };
  // A Retain writes to the live table, so syncs stamp its generation from now on.
  const table = aim.mode === "retain" ? { ...state.table, generation } : state.table;
  task.table.state = { ...state, table, intent };
  task.pursuesIntent = true;
}

/** Whether the task can add to what was read under these terms, from where that read stopped. */
export function canContinue({ plan, table }: Task, terms: Terms): boolean {
  const { conflicts, losesPosition } = compareTerms(terms, termsOf(plan, table.layout));
  return conflicts.length === 0 && !losesPosition;
}

/** Whether the temp table was filled before the stream had one of its columns, so that its rows lack those values. */
export function lacksColumns({ table }: Task): boolean {
  const filled = table.tempTable === undefined ? undefined : table.tables.get(table.tempTable);
  return filled !== undefined && table.layout.columns.some(({ name }) => !filled.has(name));
}
