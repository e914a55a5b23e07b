import { extractionTime } from "../lifecycle/clock.js";
import type { Route } from "../lifecycle/reads.js";
import { guardRemoval } from "../lifecycle/shrink-guard.js";
import { commitUpdates } from "../tables/table.js";
import type { Job } from "./job.js";

/** Ends a task whose read on the live lane is complete, and first removes what that read has shown to be gone. */
export async function finishRead(job: Job, { task, removal }: Route): Promise<void> {
  if (removal) {
    const { table } = task;
    const { removed } = await guardRemoval(job, task, removal);
    const live = task.movedLive({ synced: { at: Date.now(), job: job.id } });
    if (removed > 0) live.contents = { at: extractionTime(table.state), hasRows: true };
    const steps = removed > 0 ? [removal] : [];
    const mayEmpty = removed > 0 && removal.kind !== "close-unseen" ? table.name : undefined;
    await commitUpdates(job.destination, job.id, [{ table, lanes: "live", next: { live }, steps, mayEmpty }]);
    task.count({ removed });
  }
  task.end("succeeded");
}
