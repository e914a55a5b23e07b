import type { Checkpoint, RemovingStep, StreamRequest } from "connector/contracts";
import type { Job } from "../run/job.js";
import type { Task } from "../run/task.js";
import { extractionTime } from "./clock.js";
import type { Intent, Lane, State } from "./state.js";

/** One read of one stream: what to ask for, where its rows go, and which cursor follows them. */
export interface Route {
  task: Task;
  lane: Lane;
  request: StreamRequest;
  into: string;
  generation: number;
  /** No record of this read counts as extracted before then. */
  extractedSince?: number;
  /** What goes, if the guard lets it, once this read is complete. */
  removal?: RemovingStep;
  /** What to commit with the rows. `moved` is false if that would change nothing worth a write. */
  advance(checkpoint: Checkpoint | undefined, complete: boolean): { next: Partial<State>; moved: boolean };
}

type Timing = Pick<StreamRequest, "now" | "readBuffer">;

/** The read that does a task's work, unless an earlier job has done it. */
export function mainRoute(job: Job, task: Task): Route | undefined {
  const timing = { now: job.operation.asOf ?? job.startedAt };
  const { intent, live } = task.table.state;
  if (!task.pursuesIntent || !intent) return liveRoute(job, task, timing);
  if (intent.complete) return undefined;
  // A backfill answers for all of its range, and rows in the buffer may have come with a refresh.
  if (intent.backfill) return refreshRoute(task, { ...timing, readBuffer: true }, backfillScope(task, intent, live));
  const readsUpToLive = intent.mode === "retain" && task.plan.cursorKind === "window";
  return refreshRoute(task, timing, readsUpToLive ? { coveredBy: intent.before.cursor } : undefined);
}

/** The read that brings a complete intent level with whatever syncs have loaded meanwhile. */
export function closingRoute(job: Job, task: Task): Route | undefined {
  const { plan } = task;
  const { intent, live } = task.table.state;
  if (!intent || !plan.cursorKind) return undefined;
  // A foreign source may repeat its last records, and with no sync in between there is nothing to catch up with.
  if (plan.write === "append" && plan.cursorKind === "opaque" && !differs(live.cursor, intent.before.cursor))
    return undefined;
  // A record edited within the buffer would otherwise look deleted.
  const timing = { now: job.operation.asOf ?? Date.now(), readBuffer: plan.write !== "append" };
  if (intent.backfill && plan.write === "append") return refreshRoute(task, timing, backfillScope(task, intent, live));
  if (intent.backfill) {
    // Its temp table may hold a key that a sync has deleted since.
    const since = Math.max(intent.backfill.range[1], intent.startedAt - plan.overlap - plan.buffer);
    const mayRevive = intent.backfill.remove && plan.deleteMarker && differs(live.cursor, intent.before.cursor);
    return mayRevive ? refreshRoute(task, timing, { range: [since, Infinity] }) : undefined;
  }
  return closesOnLiveLane(task) ? liveRoute(job, task, timing) : refreshRoute(task, timing);
}

export function closesOnLiveLane({ plan, table }: Task): boolean {
  return table.state.intent?.mode === "retain" && plan.cursorKind === "window";
}

/** An appending stream rereads only what syncs have read, or a later sync would load the rest again. */
function backfillScope({ plan }: Task, intent: Intent, live: State["live"]): StreamRequest["reread"] {
  return { range: intent.backfill?.range, ...(plan.write === "append" && { coveredBy: live.cursor }) };
}

export function requestFor({ plan }: Pick<Task, "plan">, state: StreamRequest["state"], timing: Timing): StreamRequest {
  const { stream, overlap, buffer } = plan;
  return {
    stream,
    state,
    incremental: plan.strategy !== "full_refresh",
    appends: plan.write === "append",
    cursorField: plan.settings.cursor_field,
    overlap,
    buffer,
    ...timing,
  };
}

const differs = (a: unknown, b: unknown): boolean => JSON.stringify(a) !== JSON.stringify(b);

function liveRoute(job: Job, task: Task, timing: Timing): Route {
  const { plan, table } = task;
  const closesUnseen = plan.write === "historical" && !plan.cursorKind;
  const pullStartedAt = closesUnseen ? (table.state.live.pullStartedAt ?? extractionTime(table.state)) : undefined;
  const unseen =
    pullStartedAt === undefined ? undefined : ({ kind: "close-unseen", seen: { since: pullStartedAt } } as const);
  const removal = task.dropsBelow > 0 ? ({ kind: "drop-generations", below: task.dropsBelow } as const) : unseen;
  return {
    task,
    lane: "live",
    request: requestFor(task, table.state.live.cursor, timing),
    into: table.name,
    generation: table.state.table.generation,
    extractedSince: pullStartedAt,
    removal,
    advance(checkpoint, complete) {
      const before = table.state.live;
      const live = task.movedLive({
        pullStartedAt,
        ...(checkpoint && { cursor: checkpoint.state, position: checkpoint.position }),
      });
      if (complete) {
        if (!removal) live.synced = { at: Date.now(), job: job.id };
        live.pullStartedAt = undefined;
        // Without a cursor, a checkpoint only resumes this read. The next one starts from the beginning.
        if (!plan.cursorKind) live.cursor = null;
      }
      const isNews = complete && (!before.synced || before.pullStartedAt !== undefined);
      return { next: { live }, moved: differs(live.cursor, before.cursor) || isNews };
    },
  };
}

function refreshRoute(task: Task, timing: Timing, reread?: StreamRequest["reread"]): Route {
  const { table } = task;
  const started = table.state.intent as Intent;
  return {
    task,
    lane: "refresh",
    request: { ...requestFor(task, started.cursor, timing), reread },
    into: table.tempTable ?? table.name,
    generation: started.generation,
    advance(checkpoint, complete) {
      const before = table.state.intent as Intent;
      const intent = {
        ...before,
        ...(checkpoint && { cursor: checkpoint.state, position: checkpoint.position }),
        at: Date.now(),
        complete: before.complete || complete,
      };
      return {
        next: { intent },
        moved: differs(intent.cursor, before.cursor) || intent.complete !== before.complete,
      };
    },
  };
}
