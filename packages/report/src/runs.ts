import type { AttemptRecord, JobRecord } from "connector/project";
import type { Explanation, TickRecord } from "connector/scheduler";

/** Epoch milliseconds. */
export interface Period {
  from: number;
  to: number;
}

export type Outcome = "succeeded" | "retried" | "failed" | "interrupted" | "running" | "skipped";

/** A tick, a job, or a tick with the job that it started. */
export interface Run {
  at: number;
  /** The schedule or transformation, or else the command. */
  name: string;
  /** The name, without a command's flags. */
  lane: string;
  /** False for a tick that started no job. */
  isSync: boolean;
  outcome: Outcome;
  took?: number;
  rows?: number;
  removed: number;
  reason?: string;
  metSla?: boolean;
  attempts: AttemptRecord[];
}

/** One attempt at one stream. */
export interface Read {
  run: Run;
  attempt: AttemptRecord;
}

/** Newest first. */
export function runsOf(jobs: JobRecord[], schedules: Explanation[]): Run[] {
  const unscheduled = new Map(jobs.map((job) => [job.id, job]));
  const scheduled = schedules.flatMap(({ name, ticks }) =>
    ticks.map((tick) => {
      const job = unscheduled.get(tick.job ?? "");
      if (job) unscheduled.delete(job.id);
      return tickRun(name, tick, job);
    }),
  );
  return [...scheduled, ...[...unscheduled.values()].map(jobRun)].sort((a, b) => b.at - a.at);
}

function jobRun({ kind, command, status, startedAt, endedAt, error, attempts }: JobRecord): Run {
  return {
    at: Date.parse(startedAt),
    name: `connector ${command}`,
    lane: `connector ${kind}`,
    isSync: kind === "sync",
    outcome: outcomeOf(status, attempts),
    took: between(startedAt, endedAt),
    rows: attempts.reduce((sum, { rows }) => sum + rows, 0),
    removed: attempts.reduce((sum, { removed }) => sum + removed, 0),
    reason: error ?? undefined,
    attempts,
  };
}

function tickRun(name: string, tick: TickRecord, job: JobRecord | undefined): Run {
  const own = job && jobRun(job);
  const attempts = own?.attempts ?? [];
  return {
    at: Date.parse(tick.tick),
    name,
    lane: name,
    isSync: own?.isSync ?? false,
    outcome: outcomeOf(tick.status, attempts),
    took: between(tick.startedAt, tick.endedAt),
    rows: own?.rows ?? tick.rows,
    removed: own?.removed ?? 0,
    reason: tick.reason,
    metSla: tick.metSla,
    attempts,
  };
}

function outcomeOf(status: string, attempts: AttemptRecord[]): Outcome {
  return status === "succeeded" && attempts.some(({ number }) => number > 1) ? "retried" : (status as Outcome);
}

function between(start: string | undefined, end: string | null | undefined): number | undefined {
  return start && end ? Date.parse(end) - Date.parse(start) : undefined;
}
