import { randomUUID } from "node:crypto";
import { describeError } from "connector/contracts";
import { JobHistory, type StoredCommand } from "connector/project";
import type { Connection } from "../connection.js";

/** Runs a job that reads no source, with its entry in the history. */
export async function recorded<Result>(
  connection: Connection,
  command: StoredCommand,
  work: (jobId: string, history: JobHistory) => Promise<Result>,
): Promise<Result> {
  const history = new JobHistory(connection.ledger, connection.name);
  const jobId = randomUUID();
  history.startJob(jobId, command);
  try {
    const result = await work(jobId, history);
    history.endJob(jobId, "succeeded");
    return result;
  } catch (error) {
    history.endJob(
      jobId,
      connection.signal.aborted ? "interrupted" : "failed",
      describeError(connection.mask.applyTo(error)),
    );
    throw error;
  }
}
