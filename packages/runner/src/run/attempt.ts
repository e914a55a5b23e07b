import type { Next } from "../lifecycle/index.js";
import { openTables } from "../tables/open-tables.js";
import { surveyTables } from "../tables/survey.js";
import { CommitLoop } from "./commit-loop.js";
import type { Job } from "./job.js";
import { publish } from "./publish.js";
import { saveTables } from "./save-tables.js";
import type { Task } from "./task.js";

export const unfinished = (tasks: Task[]): Task[] => tasks.filter((task) => !task.result);

const dueFor = (kind: Next["kind"], tasks: Task[]): Task[] =>
  unfinished(tasks).filter(({ next }) => next?.kind === kind);

/** Rereads the tasks' tables, so that they go on from what is really committed. */
export async function reopen(job: Job, tasks: Task[]): Promise<void> {
  const names = tasks.map(({ plan }) => plan.table);
  const works = tasks.map(({ work }) => work);
  const opened = await openTables(job, works, await surveyTables(job.destination, names));
  for (const [index, task] of tasks.entries())
    await task.isolate(() => task.reopen(opened[index] as (typeof opened)[number]));
}

/** One try at tasks that share a read. Those that complete are finished even if the read then fails. */
export async function attempt(job: Job, tasks: Task[]): Promise<void> {
  const loop = new CommitLoop(job, dueFor("read", tasks));
  try {
    await loop.run();
  } finally {
    await complete([...loop.completed]);
    for (const task of dueFor("publish", tasks)) await task.isolate(() => publish(job, [task]));
    if (!job.connection.signal.aborted) await finishIntents(job, dueFor("catch-up", tasks));
  }
}

/** Reads the state, catches up, and commits against both tokens: a sync in between makes it a conflict. */
async function finishIntents(job: Job, due: Task[]): Promise<void> {
  if (due.some(({ next }) => next?.kind === "catch-up" && next.needsFreshState)) await reopen(job, due);
  const tasks = dueFor("catch-up", due);
  if (tasks.length === 0) return;
  await saveTables(job, tasks);
  await new CommitLoop(job, tasks).run();
  await complete(tasks);
  await publish(job, tasks);
}

async function complete(tasks: Task[]): Promise<void> {
  for (const task of tasks)
    await task.isolate(() => task.advance({ kind: "complete", work: task.work, next: task.next as Next }));
}
