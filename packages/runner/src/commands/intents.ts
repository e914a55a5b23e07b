import { ConfigError } from "connector/core";
import type { Job } from "../jobs/job.js";
import type { Task } from "../jobs/task.js";
import { type Intent, newId, type Shape, sameShape, shapeOf } from "../tables/state.js";

export type Aim = Pick<Intent, "mode" | "keep" | "backfill">;

/** Proposes a new intent for the task. It is stored before the first row that belongs to it. */
export function beginIntent(job: Job, task: Task, aim: Aim): void {
  const { state, layout } = task.table;
  const generation = state.table.generation + (aim.mode === "backfill" ? 0 : 1);
  const intent: Intent = {
    id: newId(),
    ...aim,
    job: job.id,
    startedAt: Date.now(),
    generation,
    shape: shapeOf(layout),
    before: { cursor: state.live.cursor, position: state.live.position },
    cursor: null,
    complete: false,
  };
  // A Retain writes to the live table, so syncs stamp its generation from now on.
  const table = aim.mode === "retain" ? { ...state.table, generation } : state.table;
  task.table.state = { ...state, table, intent };
  task.pursuesIntent = true;
}

function describeShape({ write, key }: Shape): string {
  const columns = key.map(({ name }) => name).join(", ");
  return { append: "appended", merge: `merged by ${columns || "record hash"}`, historical: `versioned by ${columns}` }[
    write
  ];
}

/** Rows written under one key or strategy cannot be mixed with another's. Only `replacing` them all may change it. */
export function assertShape({ table, plan }: Pick<Task, "table" | "plan">, replacing: boolean): void {
  const stored = table.state.table.shape;
  const isHistorical = stored.write === "historical" || plan.write === "historical";
  if (sameShape(stored, table.layout) || (replacing && !isHistorical)) return;
  const remedy = isHistorical
    ? "give the stream another target_table"
    : "rebuild the table with `connector refresh --remove`";
  throw new ConfigError(
    `The rows of ${table.name} are ${describeShape(stored)}, but ${plan.stream} is now to be ${describeShape(table.layout)}. Undo the change, or ${remedy}`,
  );
}
