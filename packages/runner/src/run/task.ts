import { describeError, failureKind, type TimeRange } from "connector/contracts";
import { isoTime } from "connector/time";
import {
  type Event,
  type Findings,
  hasLoaded,
  type Next,
  type State,
  type Transition,
  tempTableOf,
  type Work,
} from "../lifecycle/index.js";
import type { StreamPlan } from "../stream-plan.js";
import type { OpenedTable } from "../tables/open-tables.js";
import type { Table } from "../tables/table.js";
import { Headway } from "./headway.js";
import type { Job } from "./job.js";
import { type Counts, noCounts, type StreamResult } from "./results.js";
import type { Workspace } from "./workspace.js";

/** How an error ends a stream whose table has this stored state. */
export function outcomeOf(
  error: unknown,
  saved: State | undefined,
): Pick<StreamResult, "status" | "reason" | "failure"> {
  const [failure, reason] = [failureKind(error), describeError(error)];
  if (failure !== "unavailable") return { status: "failed", reason, failure };
  // Skipping a stream that used to load would let its table go stale behind exit code 0.
  return saved && hasLoaded(saved) ? { status: "failed", reason, failure: "fatal" } : { status: "skipped", reason };
}

/** A job's work on one stream, across its attempts. */
export class Task {
  /** Set once the task has ended. */
  result?: StreamResult;
  /** What the life cycle says to do now. Undefined until the task has started. */
  next?: Next;
  readonly headway: Headway;
  readonly #counts = noCounts();
  readonly #told = new Set<string>();
  #attempts = 0;
  #attempt?: { id: number; counts: Counts; window?: TimeRange };

  constructor(
    private readonly job: Job,
    public work: Work,
    public opened: OpenedTable,
    readonly workspace: Workspace,
  ) {
    this.headway = new Headway(work.plan, job.startedAt);
  }

  get plan(): StreamPlan {
    return this.work.plan;
  }

  get table(): Table {
    return this.opened.table;
  }

  get findings(): Findings {
    return this.opened.findings;
  }

  get rows(): number {
    return this.#counts.rows;
  }

  start(): void {
    this.advance({ kind: "start", work: this.work, findings: this.findings });
  }

  /** Goes on from a fresh reading of the table. */
  reopen(opened: OpenedTable): void {
    const before = this.table;
    this.opened = opened;
    this.advance({ kind: "conflict", work: this.work, findings: this.findings, before, hasCommitted: this.rows > 0 });
  }

  /** For an event that commits nothing. */
  advance(event: Event): void {
    this.follow(this.table.advance(event));
  }

  /** Goes on as a transition says, once its state holds. */
  follow({ work = this.work, next = this.next, notes = [] }: Transition): void {
    this.work = work;
    this.next = next;
    this.tell(notes);
    if (next?.kind === "end") this.end(next.status, next.reason);
  }

  /** Runs a step that concerns this task alone, so that its failure ends no other. */
  async isolate(step: () => unknown): Promise<void> {
    try {
      if (!this.result) await step();
    } catch (error) {
      if (failureKind(error) === "transient") throw error;
      this.fail(error);
    }
  }

  startAttempt(): void {
    this.#attempts++;
    this.#attempt = { id: this.job.history.startAttempt(this.job.id, this.plan.stream), counts: noCounts() };
  }

  /** Says each note once, however often the table is reopened. */
  tell(notes: string[]): void {
    for (const note of notes) {
      if (!this.#told.has(note)) this.job.connection.log(note, this.plan.stream);
      this.#told.add(note);
    }
  }

  count(counts: Partial<Counts>): void {
    for (const total of [this.#counts, this.#attempt?.counts ?? noCounts()])
      for (const name of Object.keys(total) as (keyof Counts)[]) total[name] += counts[name] ?? 0;
  }

  committed(counts: Counts, window: TimeRange | undefined, position: string | undefined): void {
    this.count(counts);
    if (this.#attempt) {
      const earlier = this.#attempt.window ?? window;
      if (earlier && window) this.#attempt.window = [Math.min(earlier[0], window[0]), Math.max(earlier[1], window[1])];
    }
    this.#record("running");
    this.job.connection.emit({ type: "committed", stream: this.plan.stream, rows: this.rows, position });
  }

  endAttempt(status: string, error?: string): void {
    this.#record(status, error);
    this.#attempt = undefined;
  }

  fail(error: unknown): void {
    const { status, reason, failure } = outcomeOf(error, this.table.saved);
    if (status === "failed" && !this.result) this.job.errors.add(error);
    this.end(status, reason, failure);
  }

  end(status: StreamResult["status"], reason?: string, failure?: StreamResult["failure"]): void {
    if (this.result) return;
    const { stream, table } = this.plan;
    const { saved } = this.table;
    const [generation, position] = [saved?.table.generation, saved?.live.position];
    const isHeld = status === "succeeded" && this.work.lane === "refresh" && saved?.intent?.isHeld;
    const removal = saved?.table.removals?.findLast(({ job, isApart }) => job === this.job.id && !isApart);
    this.result = {
      stream,
      table,
      status,
      ...this.#counts,
      attempts: this.#attempts,
      generation,
      position,
      heldIn: isHeld ? tempTableOf(table, saved) : undefined,
      restorableUntil: removal && isoTime(removal.at + this.plan.settings.keep_removed),
      reason,
      failure,
    };
    this.endAttempt(status, reason);
    this.workspace.release();
    this.job.connection.emit({ type: "finished", result: this.result });
  }

  #record(status: string, error?: string): void {
    if (!this.#attempt) return;
    const { id, counts, window } = this.#attempt;
    const { intent, table } = this.table.state;
    this.job.history.updateAttempt(id, {
      status,
      rows: counts.rows,
      flagged: counts.flagged,
      removed: counts.removed,
      lost: counts.lost,
      generation: this.work.lane === "refresh" && intent ? intent.generation : table.generation,
      windowFrom: window ? isoTime(window[0]) : null,
      windowTo: window ? isoTime(window[1]) : null,
      error: error ?? null,
    });
  }
}
