import { describeError } from "connector/contracts";
import { Conflict, commit, type Update } from "../tables/commit.js";
import type { Job } from "./job.js";
import { sharesState } from "./shared-state.js";
import type { Task } from "./task.js";

interface Publication extends Update {
  task: Task;
  removed: number;
}

/** Ends the tasks in one commit. One that is refused holds back the others only if they share its state. */
export async function publish(job: Job, tasks: Task[]): Promise<void> {
  const { connection, destination } = job;
  const accepted: Publication[] = [];
  for (const task of tasks) await task.isolate(async () => accepted.push(await publication(job, task)));
  const refused = tasks.find(({ result }) => result?.status === "failed")?.result;
  if (refused && accepted.length > 0 && (await sharesState(connection))) {
    for (const { task } of accepted)
      task.end("failed", `it shares its state with ${refused.stream}, and waits for it`, refused.failure);
    return;
  }
  await commit(destination, job.id, accepted);
  for (const { task, table, transition, removed } of accepted) {
    task.count({ removed });
    // The next job drops it, so this is no reason to fail.
    await table
      .dropLeftovers(destination)
      .catch((error: unknown) => connection.log(`a temp table is left: ${describeError(error)}`, task.plan.stream));
    task.follow(transition);
  }
}

async function publication({ destination }: Job, task: Task): Promise<Publication> {
  const { table, work, next } = task;
  const removal = next?.kind === "publish" ? next.removal : undefined;
  const isMeasured = removal !== undefined && table.hasRows;
  const measure = isMeasured ? await destination.measure(table, removal) : undefined;
  if (isMeasured && !measure) throw new Conflict();
  const transition = table.advance({ kind: "publish", work, removal, measure });
  for (const step of transition.write?.steps ?? [])
    if ("keepIn" in step && step.keepIn) await destination.prepareWaiting(table, step.keepIn);
  return { task, table, transition, removed: measure?.removed ?? 0 };
}
