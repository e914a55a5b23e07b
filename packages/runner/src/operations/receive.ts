import type { GivenGenerations, Step } from "connector/contracts";
import { beginIntent, canContinue } from "../lifecycle/intents.js";
import { unfinished } from "../run/attempt.js";
import type { Job, JobOptions } from "../run/job.js";
import type { JobResult } from "../run/results.js";
import { runJob } from "../run/run-job.js";
import { saveTables } from "../run/save-tables.js";
import type { Task } from "../run/task.js";
import { commitUpdates } from "../tables/table.js";

/** Loads streams whose generations another platform counts, as a destination of that platform does. */
export function receive(options: JobOptions & { generations: Map<string, GivenGenerations> }): Promise<JobResult> {
  const given = (task: Task): GivenGenerations => options.generations.get(task.plan.stream) ?? { minimum: 0 };
  const resumes = (task: Task): boolean => {
    const { state } = task.table;
    const { current, minimum } = given(task);
    return (
      minimum === "current" &&
      state.intent?.mode === "remove" &&
      state.intent.generation === current &&
      canContinue(task, state.intent)
    );
  };
  return runJob(options, {
    command: "airbyte write",
    allowShrink: true,
    lane: () => "live",
    isFed: true,
    rebuilds: (stream) => options.generations.get(stream)?.minimum === "current",
    direct() {},
    async start(job, tasks) {
      for (const task of unfinished(tasks)) {
        if (task.table.state.intent && !resumes(task)) await settleCancelled(job, task, given(task));
        aim(job, task, given(task));
      }
    },
  });
}

/** The platform has been told that a cancelled refresh's rows are safe, so they stay unless this load removes them. */
async function settleCancelled(job: Job, task: Task, { minimum }: GivenGenerations): Promise<void> {
  const { table } = task;
  const { intent } = table.state;
  const from = table.tempTable;
  const isKept =
    intent &&
    from &&
    table.tables.has(from) &&
    minimum !== "current" &&
    intent.generation >= minimum &&
    canContinue(task, intent);
  const steps: Step[] = isKept ? [{ kind: "absorb", from }] : [];
  task.pursuesIntent = true;
  await saveTables(job, [task]);
  const contents = isKept && intent.contents?.hasRows ? intent.contents : table.state.live.contents;
  const next = { live: { ...table.state.live, contents }, intent: null };
  await commitUpdates(job.destination, job.id, [{ table, lanes: "both", next, steps }]);
  await table.dropLeftovers(job.destination);
  task.pursuesIntent = false;
}

function aim(job: Job, task: Task, { current, minimum }: GivenGenerations): void {
  const { table } = task;
  const isPublished = current === table.state.table.generation && !task.opened.needsRebuild;
  if (minimum === "current" && (table.state.intent || !isPublished)) {
    if (!table.state.intent) beginIntent(job, task, { mode: "remove" });
    const { intent } = table.state;
    table.state = {
      ...table.state,
      intent: intent && { ...intent, generation: current ?? intent.generation, complete: false },
    };
    task.pursuesIntent = true;
    return;
  }
  const generation = current ?? table.state.table.generation;
  table.state = { ...table.state, table: { ...table.state.table, generation } };
  task.dropsBelow = minimum === "current" ? generation : minimum;
}
