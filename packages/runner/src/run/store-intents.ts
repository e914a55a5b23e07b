import { lacksRowCount, wasDoneEarlier } from "../lifecycle/index.js";
import { reopen, unfinished } from "./attempt.js";
import type { Job } from "./job.js";
import { retrying } from "./retrying.js";
import { saveTables } from "./save-tables.js";
import type { Task } from "./task.js";

/** Stores every stream's intent at the start, so that a rerun knows all that remains. */
export async function storeIntents(job: Job, tasks: Task[]): Promise<void> {
  for (const task of wasDoneEarlier(unfinished(tasks))) task.end("skipped", "done before the interruption");
  if (unfinished(tasks).every(({ table }) => table.saved?.intent?.id === table.state.intent?.id)) return;

  let isFresh = true;
  await retrying(job.connection, () => job.source.check());
  await retrying(job.connection, async () => {
    if (!isFresh) await reopen(job, unfinished(tasks));
    isFresh = false;
    for (const { table } of unfinished(tasks).filter(({ table }) => lacksRowCount(table.state))) {
      const rows = table.tables.has(table.name) ? await job.destination.countRows(table.name) : 0;
      table.advance({ kind: "count", rows });
    }
    await saveTables(job, unfinished(tasks));
  });
}
