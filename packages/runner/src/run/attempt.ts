import { describeError } from "connector/contracts";
import { type Publication, publication } from "../lifecycle/publish.js";
import { closingRoute, mainRoute } from "../lifecycle/reads.js";
import { assertUsable, openTables } from "../tables/open-tables.js";
import { surveyTables } from "../tables/survey.js";
import { commitUpdates } from "../tables/table.js";
import { CommitLoop } from "./commit-loop.js";
import { finishRead } from "./finish-read.js";
import type { Job } from "./job.js";
import { saveTables } from "./save-tables.js";
import { sharesState } from "./shared-state.js";
import type { Task } from "./task.js";

export const unfinished = (tasks: Task[]): Task[] => tasks.filter((task) => !task.result);

/** Rereads the tasks' tables, so that they go on from what is really committed. */
export async function reopen(job: Job, tasks: Task[]): Promise<void> {
  const plans = tasks.map((task) => task.plan);
  const names = plans.map((plan) => plan.table);
  const opened = await openTables(job, plans, await surveyTables(job.destination, names));
  for (const [index, task] of tasks.entries()) {
    await task.alone(() => task.reopen(opened[index] as (typeof opened)[number]));
    await task.alone(() => direct(job, task));
  }
}

/** Sets a task's course by the table that it has just opened. */
export function direct(job: Job, task: Task): void {
  assertUsable(job, task.plan, task.opened);
  job.operation.direct(job, task);
}

/** One try at tasks that share a read. Those that complete are finished even if the read then fails. */
export async function attempt(job: Job, tasks: Task[]): Promise<void> {
  const loop = new CommitLoop(
    job,
    tasks.flatMap((task) => mainRoute(job, task) ?? []),
  );
  try {
    await loop.run();
  } finally {
    for (const route of loop.completed)
      if (!route.task.pursuesIntent) await route.task.alone(() => finishRead(job, route));
    const complete = unfinished(tasks).filter(
      (task) => task.pursuesIntent && task.table.saved?.intent?.complete && task.table.state.intent?.complete,
    );
    if (complete.length > 0 && !job.connection.signal.aborted) await finishIntents(job, complete);
  }
}

/** Reads the state, catches up, and commits against both tokens: a sync in between makes it a conflict. */
async function finishIntents(job: Job, complete: Task[]): Promise<void> {
  // Only a table whose other lane may have moved needs rereading, and a full refresh has none.
  if (complete.some(({ plan }) => plan.strategy !== "full_refresh")) await reopen(job, complete);
  const tasks = unfinished(complete).filter((task) => task.table.state.intent?.complete);
  await saveTables(job, tasks);
  await new CommitLoop(
    job,
    tasks.flatMap((task) => closingRoute(job, task) ?? []),
  ).run();

  const updates: Publication[] = [];
  for (const task of tasks) await task.alone(async () => updates.push(await publication(job, task)));
  const refused = tasks.find(({ result }) => result?.status === "failed")?.result;
  if (refused && (await sharesState(job.connection))) {
    for (const task of unfinished(tasks))
      task.end("failed", `it shares its state with ${refused.stream}, and waits for it`, refused.failure);
    return;
  }
  await commitUpdates(job.destination, job.id, updates);
  for (const { task, removed } of updates) task.count({ removed });
  for (const task of unfinished(tasks)) {
    // The next run drops it, so this is no reason to fail.
    await task.table
      .dropLeftovers(job.destination)
      .catch((error: unknown) => job.connection.log(`a temp table is left: ${describeError(error)}`, task.plan.stream));
  }
  for (const task of tasks) task.end("succeeded");
}
