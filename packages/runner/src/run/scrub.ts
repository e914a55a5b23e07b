import { describeError } from "connector/contracts";
import { Conflict, commit } from "../tables/commit.js";
import type { Job } from "./job.js";
import type { Task } from "./task.js";
import { sweepWorkspaces } from "./workspace.js";

/** Takes protected values out of the destination's files, if this job or one that was killed has left that to do. */
export async function scrub({ connection, destination, id, errors }: Job, tasks: Task[]): Promise<void> {
  const owing = tasks.filter(({ table, result }) => result?.status === "succeeded" && table.saved?.table.needsScrub);
  if (owing.length === 0) return;
  for (const { plan } of owing) sweepWorkspaces(connection, plan.stream);
  try {
    await destination.scrub(owing.map(({ table }) => table.name));
  } catch (error) {
    const reason = `the table is right, but its old values are still in the destination's file: ${describeError(error)}`;
    errors.add(error);
    for (const task of owing) task.result &&= { ...task.result, status: "failed", reason, failure: "fatal" };
    return;
  }
  const updates = owing.map(({ table }) => ({ table, transition: table.advance({ kind: "scrub" }) }));
  await commit(destination, id, updates).catch((error: unknown) => {
    // Then the next job only scrubs again.
    if (!(error instanceof Conflict)) throw error;
  });
}
