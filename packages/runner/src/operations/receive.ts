import type { GivenGenerations } from "connector/contracts";
import type { JobOptions } from "../run/job.js";
import type { JobResult } from "../run/results.js";
import { runJob } from "../run/run-job.js";
import { saveTables } from "../run/save-tables.js";
import { commit } from "../tables/commit.js";

/** Loads streams whose generations another platform counts, as a destination of that platform does. */
export function receive(options: JobOptions & { generations: Map<string, GivenGenerations> }): Promise<JobResult> {
  return runJob(options, {
    command: "airbyte write",
    allowShrink: true,
    goalOf: (stream) => ({ kind: "receive", generations: options.generations.get(stream) ?? { minimum: 0 } }),
    async prepare(job, tasks) {
      for (const task of tasks.filter(({ next, result }) => next?.kind === "abandon" && !result)) {
        const { table, work } = task;
        await saveTables(job, [task]);
        await commit(job.destination, job.id, [{ table, transition: table.advance({ kind: "abandon", work }) }]);
        await table.dropLeftovers(job.destination);
        task.start();
      }
    },
  });
}
