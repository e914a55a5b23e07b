import { ConnectorError, describeError, failureKind, stringifyJson, type TimeRange } from "connector/contracts";
import { isoTime } from "connector/time";
import { movedLive } from "../lifecycle/clock.js";
import { lossOf } from "../lifecycle/damage.js";
import { hasLoaded, type LiveState, type State } from "../lifecycle/state.js";
import type { StreamPlan } from "../plan.js";
import { isGuarded } from "../privacy/stream-privacy.js";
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
  /** Whether the table's intent is this task's to finish. Otherwise the task works on the live lane. */
  pursuesIntent = false;
  /** For work on the live lane: the generation below which rows go when the stream completes. */
  dropsBelow = 0;
  /** The intents whose reading it gave up because a sync had read later. */
  readonly overtaken = new Set<string>();
  readonly headway: Headway;
  readonly #counts = noCounts();
  readonly #told = new Set<string>();
  #attempts = 0;
  #attempt?: { id: number; counts: Counts; window?: TimeRange };

  constructor(
    private readonly job: Job,
    readonly plan: StreamPlan,
    public opened: OpenedTable,
    readonly workspace: Workspace,
  ) {
    this.headway = new Headway(plan, job.startedAt);
  }

  get table(): Table {
    return this.opened.table;
  }

  get rows(): number {
    return this.#counts.rows;
  }

  /** Goes on from a fresh reading of the table, unless what the task was doing has been ended by another run. */
  reopen(opened: OpenedTable): void {
    const { saved: before, state: proposed } = this.table;
    const { table } = opened;
    this.opened = opened;
    const now = table.saved;
    if (!before || !now) return;
    const changed = (part: (state: State) => unknown): boolean =>
      part(now) !== part(before) && part(now) !== part(proposed);
    if (changed((state) => state.table.epoch))
      throw new ConnectorError("fatal", `the table ${table.name} was cleared while this job ran, so the job stopped`);
    const isFinished = before.intent !== null && now.table.finished?.id === before.intent.id;
    const isOurs = this.plan.strategy === "full_refresh" || (this.pursuesIntent && isFinished);
    if (!isOurs && before.table.contract && changed((state) => stringifyJson(state.table.contract)))
      throw new ConnectorError(
        "fatal",
        `another run changed the settings of the table ${table.name}, so this job stopped`,
      );
    // Starting over could go on for ever, if whatever took the rows does so again.
    const hasBegun = this.rows > 0 || (this.pursuesIntent && before.intent !== null);
    if (hasBegun && lossOf(table.name, now, table) && this.plan.strategy !== "full_refresh")
      throw new ConnectorError("fatal", `the table ${table.name} lost its rows while this job ran, so the job stopped`);
    if (!this.pursuesIntent || !before.intent) return;
    if (now.intent?.id === before.intent.id || now.intent?.job === before.intent.job) return;
    // Every run of a full refresh stream does the same work, so one that has taken this one's place is as good.
    const isReplaceable = this.plan.strategy === "full_refresh";
    const finishedSince = now.table.finished?.id !== before.table.finished?.id;
    if (isFinished || (isReplaceable && finishedSince)) this.end("succeeded");
    else if (now.intent?.id !== proposed.intent?.id && !(isReplaceable && now.intent))
      throw new ConnectorError("fatal", "the refresh was abandoned while this job ran, so the job stopped");
  }

  /** Runs a step that concerns this task alone, so that its failure ends no other. */
  async alone(step: () => unknown): Promise<void> {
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

  /** The live lane after a commit that makes these changes. */
  movedLive(changes: Partial<LiveState>, before = this.table.state.live): LiveState {
    const live = movedLive(before, changes);
    // An earlier cursor may be from before its values were protected.
    if (live.beforePause && isGuarded(this.job.connection, this.job.source, this.plan))
      live.beforePause = { ...live.beforePause, cursor: null, position: undefined };
    return live;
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
    this.end(status, reason, failure);
  }

  end(status: StreamResult["status"], reason?: string, failure?: StreamResult["failure"]): void {
    if (this.result) return;
    const { stream, table } = this.plan;
    const { saved } = this.table;
    const [generation, position] = [saved?.table.generation, saved?.live.position];
    this.result = {
      stream,
      table,
      status,
      ...this.#counts,
      attempts: this.#attempts,
      generation,
      position,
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
      generation: this.pursuesIntent && intent ? intent.generation : table.generation,
      windowFrom: window ? isoTime(window[0]) : null,
      windowTo: window ? isoTime(window[1]) : null,
      error: error ?? null,
    });
  }
}
