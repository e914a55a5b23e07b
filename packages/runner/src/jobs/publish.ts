import { ConnectorError, type RemovingStep, type Step } from "connector/core";
import { requiredBounds } from "../backfill-range.js";
import { type CompletedGeneration, commandOf, type Intent, sameShape } from "../tables/state.js";
import type { Update } from "../tables/table.js";
import type { Job } from "./job.js";
import { closesOnLiveLane } from "./routes.js";
import type { Task } from "./task.js";

const HALF = 0.5;

/** The commit that finishes a complete intent. It is the only one that removes old generations. */
export async function publication(job: Job, task: Task): Promise<Update> {
  const { table, plan } = task;
  const { table: before, live } = table.state;
  const intent = table.state.intent as Intent;
  const { generation, mode } = intent;
  const completed = completedAfter(before.completed, intent);
  const removal = removalOf(task, intent, completed);
  // A full refresh mirrors its source, however small, unless the stream sets a limit.
  const isGuarded = mode !== "full_refresh" || plan.settings.max_shrink !== undefined;
  if (removal && isGuarded && !job.operation.allowShrink) await guardAgainstShrinking(job, task, removal);

  const steps: Step[] = removal ? [removal] : [];
  if (mode === "retain" && plan.write === "historical") steps.push({ kind: "close-unseen", seen: { generation } });
  const keepsCursor = mode === "backfill" || closesOnLiveLane(task);
  const handedOver = {
    cursor: plan.cursorKind ? intent.cursor : null,
    position: intent.position,
    synced: { at: Date.now(), job: job.id },
  };
  return {
    table,
    lanes: "both",
    steps,
    next: {
      table: { ...before, generation, completed, shape: intent.shape, finished: { id: intent.id, job: intent.job } },
      live: keepsCursor ? live : handedOver,
      intent: null,
    },
  };
}

function completedAfter(
  completed: CompletedGeneration[],
  { mode, generation, job, keep, before }: Intent,
): CompletedGeneration[] {
  if (mode === "backfill") return completed;
  const latest = {
    generation,
    madeBy: mode,
    job,
    finishedAt: Date.now(),
    rowsBefore: before.rows,
    positionBefore: before.position,
  };
  return mode === "retain" ? [...completed, latest].slice(-(keep ?? Infinity)) : [latest];
}

function removalOf({ table, plan }: Task, intent: Intent, completed: CompletedGeneration[]): RemovingStep | undefined {
  const { generation, backfill, keep, startedAt } = intent;
  const from = table.tempTable;
  if (from && backfill)
    return { kind: "replace-range", from, bounds: requiredBounds(plan, backfill.range), generation, since: startedAt };
  if (from) return { kind: "swap", from, generation, sameKey: sameShape(table.state.table.shape, intent.shape) };
  const [oldest] = completed;
  return keep && oldest ? { kind: "drop-generations", below: oldest.generation } : undefined;
}

async function guardAgainstShrinking(
  { destination }: Job,
  { table, plan }: Task,
  removal: RemovingStep,
): Promise<void> {
  const { before, after } = await destination.measure(table, removal);
  if (before - after <= before * (plan.settings.max_shrink ?? HALF)) return;
  const intent = table.state.intent as Intent;
  const command = commandOf(intent.mode === "full_refresh" ? { mode: "remove" } : intent);
  throw new ConnectorError(
    "needs-person",
    `only ${after} of ${before} rows would be left, so none was removed. The source may have a short memory, or the credentials less access. ` +
      `Go ahead with \`connector ${command} --allow-shrink\`, or keep the rows with \`connector refresh --abandon\``,
  );
}
