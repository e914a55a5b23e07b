import { ConnectorError, describeError } from "connector/contracts";
import { Conflict } from "../tables/table.js";
import type { Job } from "./job.js";
import { saveTables } from "./save-tables.js";
import type { Task } from "./task.js";

/** Takes protected values out of the destination's files, if this job or one that was killed has left that to do. */
export async function scrub(job: Job, tasks: Task[]): Promise<void> {
  const owing = tasks.filter(({ table, result }) => result?.status === "succeeded" && table.saved?.table.needsScrub);
  if (owing.length === 0) return;
  await job.destination.scrub().catch((error: unknown) => {
    const reason = describeError(error);
    throw new ConnectorError(
      "fatal",
      `The table is right, but its old values are still in the destination's file: ${reason}`,
    );
  });
  for (const { table } of owing)
    table.state = { ...table.state, table: { ...table.state.table, needsScrub: undefined } };
  await saveTables(job, owing).catch((error: unknown) => {
    // Then the next run only scrubs again.
    if (!(error instanceof Conflict)) throw error;
  });
}
