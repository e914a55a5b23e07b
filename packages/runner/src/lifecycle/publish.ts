import type { RemovingStep } from "connector/contracts";
import { requiredBounds } from "../backfill-range.js";
import type { Job } from "../run/job.js";
import type { Task } from "../run/task.js";
import type { Update } from "../tables/table.js";
import { extractionTime } from "./clock.js";
import { columnsToBlank, compareTerms, keepsKey, stalePaths, termsOf } from "./contract.js";
import { madeAs } from "./opening.js";
import { closesOnLiveLane } from "./reads.js";
import { guardRemoval } from "./shrink-guard.js";
import { type CompletedGeneration, type Intent, liveContents } from "./state.js";

export interface Publication extends Update {
  task: Task;
  removed: number;
}

/** The commit that finishes a complete intent. It is the only one that removes old generations. */
export async function publication(job: Job, task: Task): Promise<Publication> {
  const { table, plan } = task;
  const { table: before, live } = table.state;
  const intent = table.state.intent as Intent;
  const { generation, mode } = intent;
  const completed = completedAfter(before.completed, intent);
  const removal = removalOf(task, intent, completed);
  const measure = removal && table.hasRows ? await guardRemoval(job, task, removal) : undefined;

  const wanted = termsOf(plan, table.layout);
  const isSwap = removal?.kind === "swap";
  const hasNewRows = measure ? measure.after > 0 : (intent.contents?.hasRows ?? false);
  const keepsRows = isSwap ? removal.sameKey && plan.write === "historical" : true;
  const hasRows = hasNewRows || (keepsRows && (liveContents(table.state)?.hasRows ?? false));
  const contents = { at: Math.max(extractionTime(table.state), intent.contents?.at ?? 0), hasRows };
  const handedOver = {
    cursor: plan.cursorKind ? intent.cursor : null,
    position: intent.position,
    synced: { at: Date.now(), job: job.id },
    archived: undefined,
    pullStartedAt: undefined,
  };
  const keepsCursor = mode === "backfill" || closesOnLiveLane(task);
  // The cursor before a swap may be of another kind, so it is nothing to go back to.
  const earlier = isSwap && compareTerms(before, wanted).losesPosition ? { cursor: null } : live;
  // A Remove counts whatever the contract says, which knows nothing of changes made under format 1.
  const takesPrivateValues =
    isSwap && table.hasRows && plan.privacy && (mode === "remove" || stalePaths(before, wanted).length > 0);
  return {
    task,
    table,
    lanes: "both",
    steps: removal ? [removal] : [],
    removed: measure?.removed ?? 0,
    mayEmpty: hasRows && !hasNewRows && measure?.removed && plan.write !== "historical" ? table.name : undefined,
    next: {
      table: {
        ...before,
        ...(isSwap && { ...madeAs(plan, table.layout), damage: undefined }),
        ...(takesPrivateValues && { needsScrub: true }),
        generation,
        completed,
        finished: { id: intent.id, job: intent.job },
      },
      live: task.movedLive({ ...(!keepsCursor && handedOver), contents }, earlier),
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
  if (from) {
    const wanted = termsOf(plan, table.layout);
    const existing = table.tables.get(table.name);
    const blank = columnsToBlank(table.state.table, wanted, table.layout).filter((name) => existing?.has(name));
    const isCarried = (name: string): boolean =>
      !blank.includes(name) && !table.layout.columns.some((column) => column.name === name);
    const carried = table.state.table.columns
      .map(({ name }) => name)
      .filter((name) => existing?.has(name) && isCarried(name));
    return { kind: "swap", from, generation, sameKey: keepsKey(table.state.table, wanted), carried, blank };
  }
  if (intent.mode === "retain" && plan.write === "historical") return { kind: "close-unseen", seen: { generation } };
  const [oldest] = completed;
  return keep && oldest ? { kind: "drop-generations", below: oldest.generation } : undefined;
}
