import type { Ledger } from "./ledger.js";
import { isSync, type JobKind, kindOf, type StoredCommand } from "./stored-command.js";

export interface AttemptRecord {
  stream: string;
  number: number;
  status: string;
  startedAt: string;
  endedAt: string | null;
  rows: number;
  flagged: number;
  removed: number;
  lost: number;
  generation: number | null;
  windowFrom: string | null;
  windowTo: string | null;
  error: string | null;
}

export interface JobRecord {
  id: string;
  connection: string;
  kind: JobKind;
  /** With its flags, for display. */
  command: string;
  status: string;
  startedAt: string;
  endedAt: string | null;
  error: string | null;
  attempts: AttemptRecord[];
}

type AttemptProgress = Omit<AttemptRecord, "stream" | "number" | "startedAt" | "endedAt">;

const now = (): string => new Date().toISOString();

/** One connection's jobs and attempts in the ledger. */
export class JobHistory {
  constructor(
    private readonly ledger: Ledger,
    private readonly connection: string,
  ) {}

  /** With an id that is already there, it resumes that job. */
  startJob(id: string, command: StoredCommand): void {
    this.ledger.run(
      `INSERT INTO jobs VALUES (?, ?, ?, 'running', ?, NULL, NULL, ?)
       ON CONFLICT DO UPDATE SET status = 'running', endedAt = NULL, error = NULL, pid = excluded.pid`,
      id,
      this.connection,
      command,
      now(),
      process.pid,
    );
  }

  endJob(id: string, status: string, error?: string): void {
    this.ledger.run(
      "UPDATE jobs SET status = ?, endedAt = ?, error = ? WHERE id = ?",
      status,
      now(),
      error ?? null,
      id,
    );
  }

  /** Returns the attempt's id. The caller must hold the stream's lock: running attempts are marked interrupted. */
  startAttempt(job: string, stream: string): number {
    this.ledger.run(
      "UPDATE attempts SET status = 'interrupted' WHERE job = ? AND stream = ? AND status = 'running'",
      job,
      stream,
    );
    return this.ledger.run(
      `INSERT INTO attempts (job, connection, stream, number, status, startedAt)
       SELECT @job, @connection, @stream, COUNT(*) + 1, 'running', @now FROM attempts WHERE job = @job AND stream = @stream`,
      { job, connection: this.connection, stream, now: now() },
    );
  }

  updateAttempt(id: number, progress: AttemptProgress): void {
    this.ledger.run(
      `UPDATE attempts SET status = @status, endedAt = @endedAt, rows = @rows, flagged = @flagged, removed = @removed,
       lost = @lost, generation = @generation, windowFrom = @windowFrom, windowTo = @windowTo, error = @error WHERE id = @id`,
      { ...progress, id, endedAt: progress.status === "running" ? null : now() },
    );
  }

  /** For a job that reads nothing. */
  recordChange(
    job: string,
    stream: string,
    change: { generation: number; rows?: number; removed?: number; flagged?: number },
  ): void {
    const nothingRead = { rows: 0, flagged: 0, removed: 0, lost: 0, windowFrom: null, windowTo: null, error: null };
    this.updateAttempt(this.startAttempt(job, stream), { ...nothingRead, status: "succeeded", ...change });
  }

  /** Gives this connection the history that a stream had under other names. */
  takeOver(former: { connection: string; stream: string }, stream: string): void {
    const names = { connection: this.connection, stream, oldConnection: former.connection, oldStream: former.stream };
    const theirs = "connection = @oldConnection AND stream = @oldStream";
    this.ledger.run(
      `UPDATE jobs SET connection = @connection WHERE id IN (SELECT job FROM attempts WHERE ${theirs})`,
      names,
    );
    this.ledger.run(`UPDATE attempts SET connection = @connection, stream = @stream WHERE ${theirs}`, names);
  }

  /** When the latest sync with this status began, in epoch milliseconds. One in the future does not count. */
  lastSync(stream: string, status: "succeeded" | "failed"): number | undefined {
    const [last] = this.ledger.all<{ startedAt: string }>(
      `SELECT a.startedAt FROM attempts a CROSS JOIN jobs j ON j.id = a.job
       WHERE a.connection = ? AND a.stream = ? AND a.status = ? AND ${isSync("j")} AND a.startedAt <= ?
       ORDER BY a.startedAt DESC LIMIT 1`,
      this.connection,
      stream,
      status,
      now(),
    );
    return last && Date.parse(last.startedAt);
  }

  /** The sync that started last. Its `number` is higher than that of any job before it, whatever the clock said. */
  latestSyncJob(): { number: number; status: string } | undefined {
    return this.ledger.all<{ number: number; status: string }>(
      `SELECT rowid AS number, status FROM jobs j NOT INDEXED WHERE connection = ? AND ${isSync("j")}
       ORDER BY rowid DESC LIMIT 1`,
      this.connection,
    )[0];
  }

  /** Each stream's last attempt among the syncs that came after the job with this number. */
  lastAttemptsAfter(jobNumber: number): { stream: string; status: string }[] {
    return this.ledger.all(
      `SELECT a.stream, a.status, MAX(a.id) FROM jobs j NOT INDEXED CROSS JOIN attempts a ON a.job = j.id
       WHERE j.rowid > ? AND j.connection = ? AND ${isSync("j")} GROUP BY a.stream`,
      jobNumber,
      this.connection,
    );
  }

  /** Newest first. With `streams`, only the jobs and attempts that concern them. */
  jobs(limit: number, streams: string[] = []): JobRecord[] {
    const filter = JSON.stringify(streams);
    const concerns = "(@filter = '[]' OR stream IN (SELECT value FROM json_each(@filter)))";
    const jobs = this.ledger.all<Omit<JobRecord, "kind" | "attempts"> & { pid: number }>(
      `SELECT * FROM jobs j WHERE connection = @connection
       AND (@filter = '[]' OR EXISTS (SELECT 1 FROM attempts INDEXED BY attempts_by_job WHERE job = j.id AND ${concerns}))
       ORDER BY startedAt DESC LIMIT @limit`,
      { connection: this.connection, filter, limit },
    );
    return jobs.map(({ pid, ...job }) => {
      // A killed process leaves its job and attempts marked as running.
      const settle = (status: string): string => (status === "running" && !isAlive(pid) ? "interrupted" : status);
      const attempts = this.ledger.all<AttemptRecord>(
        `SELECT stream, number, status, startedAt, endedAt, rows, flagged, removed, lost, generation, windowFrom, windowTo, error
         FROM attempts WHERE job = @job AND ${concerns} ORDER BY id`,
        { job: job.id, filter },
      );
      return {
        ...job,
        kind: kindOf(job.command),
        status: settle(job.status),
        attempts: attempts.map((attempt) => ({ ...attempt, status: settle(attempt.status) })),
      };
    });
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as { code?: string }).code === "EPERM";
  }
}
