import type { AttemptRecord, JobRecord } from "connector/project";
import type { Explanation, TickRecord } from "connector/scheduler";

/** Epoch milliseconds. */
export interface Period {
  from: number;
  to: number;
}

export type RunStatus = "succeeded" | "retried" | "failed" | "interrupted" | "running" | "skipped";

/** A tick, a job, or a tick with the job that it started. */
export interface Run {
  at: number;
  /** The schedule or transformation, or else the command. */
  name: string;
  /** Its row in the timeline: the name, without a command's flags. */
  track: string;
  /** False for a tick that started no job. */
  isSync: boolean;
  status: RunStatus;
  took?: number;
  rows?: number;
  removed: number;
  reason?: string;
  metSla?: boolean;
  attempts: AttemptRecord[];
}

/** An attempt, with the run that it belongs to. */
export interface RunAttempt {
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
    track: `connector ${kind}`,
    isSync: kind === "sync",
    status: runStatusOf(status, attempts),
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
    track: name,
    isSync: own?.isSync ?? false,
    status: runStatusOf(tick.status, attempts),
    took: between(tick.startedAt, tick.endedAt),
    rows: own?.rows ?? tick.rows,
    removed: own?.removed ?? 0,
    reason: tick.reason,
    metSla: tick.metSla,
    attempts,
  };
}

function runStatusOf(status: string, attempts: AttemptRecord[]): RunStatus {
  return status === "succeeded" && attempts.some(({ number }) => number > 1) ? "retried" : (status as RunStatus);
}

function between(start: string | undefined, end: string | null | undefined): number | undefined {
  return start && end ? Date.parse(end) - Date.parse(start) : undefined;
}
