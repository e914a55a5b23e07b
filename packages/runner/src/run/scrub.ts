import { describeError } from "connector/contracts";
import type { Connection } from "../connection.js";
import { Conflict, commit } from "../tables/commit.js";
import type { Table } from "../tables/table.js";
import type { Job } from "./job.js";
import type { Task } from "./task.js";
import { sweepWorkspaces } from "./workspace.js";

/** Takes protected or erased values out of the destination's files, for the tables whose state says that it is due. */
export async function scrubTables(connection: Connection, jobId: string, tables: Table[]): Promise<void> {
  const destination = await connection.destination();
  const owing = tables.filter(({ saved }) => saved?.table.needsScrub);
  if (owing.length === 0) return;
  await destination.scrub(owing.flatMap((table) => table.existingTables));
  const updates = owing.map((table) => ({ table, transition: table.advance({ kind: "scrub" }) }));
  await commit(destination, jobId, updates).catch((error: unknown) => {
    // Then the next job only scrubs again.
    if (!(error instanceof Conflict)) throw error;
  });
}

/** At the end of a job, which does this also for one that was killed. */
export async function scrub({ connection, id, errors }: Job, tasks: Task[]): Promise<void> {
  const owing = tasks.filter(({ table, result }) => result?.status === "succeeded" && table.saved?.table.needsScrub);
  for (const { plan } of owing) sweepWorkspaces(connection, plan.stream);
  try {
    await scrubTables(
      connection,
      id,
      owing.map(({ table }) => table),
    );
  } catch (error) {
    const reason = `the table is right, but its old values are still in the destination's file: ${describeError(error)}`;
    errors.add(error);
    for (const task of owing) task.result &&= { ...task.result, status: "failed", reason, failure: "fatal" };
  }
}
