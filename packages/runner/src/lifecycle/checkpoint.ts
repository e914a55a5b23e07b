import type { Step } from "connector/contracts";
import { requiredBounds } from "./backfill-range.js";
import { extractionTime, movedLive } from "./clock.js";
import { whereDeletesReach } from "./removals.js";
import { sameJson } from "./same-json.js";
import type { Intent, LaneState, LiveState, State } from "./state.js";
import type { Event, KnownTable, Moment, Transition } from "./types.js";
import { write } from "./write.js";

type Reached = Extract<Event, { kind: "checkpoint" }>;

/** Commits rows with the cursor that covers them. A checkpoint that brings no rows and no news writes nothing. */
export function checkpoint(table: KnownTable, event: Reached, { now }: Moment): Transition {
  const { work, read, checkpoint, load, archived } = event;
  const changes: Partial<LaneState> = {
    ...(checkpoint && { cursor: checkpoint.state, position: checkpoint.position }),
    ...(archived && { archived }),
    ...(load && { contents: { at: extractionTime(table.state, now), hasRows: true } }),
  };
  const { state, isNews } = (read.lane === "live" ? onLiveLane : onRefreshLane)(table.state, event, changes, now);
  if (!load) return isNews ? write(table, state, read.lane) : { state: table.state };

  const { into, generation } = read;
  // Starting an intent replaces both tokens, so without one no other lane can be holding an earlier reading.
  const isContested = into === table.name && state.intent !== null;
  const step: Step = { kind: "load", into, load, generation, notesSightings: isContested };
  if (load.hasDeletes) Object.assign(step, whereDeletesReach(table, work));
  return write(table, state, read.lane, [step], {
    mayEmpty: load.hasDeletes ? into : undefined,
    // A deleted key leaves no row that would beat the refresh's earlier reading of it.
    interruptsRefresh: load.hasDeletes && isContested && work.lane === "live",
  });
}

type Moved = { state: State; isNews: boolean };

function onLiveLane(
  state: State,
  { work, read, isLast, unread: leftOut }: Reached,
  changes: Partial<LiveState>,
  now: number,
): Moved {
  const before = state.live;
  // What a read has left out counts until a new one begins.
  const unread = read.removal && (leftOut ?? (before.pullStartedAt === undefined ? undefined : before.unread));
  const pullStartedAt = isLast ? undefined : read.extractedSince;
  const live = movedLive(before, { ...changes, pullStartedAt, unread }, work, now);
  // With a removal to come, the sync is done only once that has been published.
  if (isLast && !read.removal) live.synced = { at: now, job: work.job };
  // Without a cursor, a checkpoint only resumes this read. The next one starts from the beginning.
  if (isLast && !work.plan.cursorKind) live.cursor = null;
  const endsFirstOrResumed = isLast && (!before.synced || before.pullStartedAt !== undefined);
  return {
    state: { ...state, live },
    isNews: endsFirstOrResumed || unread !== before.unread || !sameJson(live.cursor, before.cursor),
  };
}

function onRefreshLane(
  state: State,
  { work, isLast, unread: leftOut }: Reached,
  changes: Partial<LaneState>,
  now: number,
): Moved {
  const before = state.intent as Intent;
  const unread = before.unread ?? leftOut;
  const intent = { ...before, ...changes, unread, at: now, complete: before.complete || isLast };
  // `diff` plans nothing, so it finds the range's bounds here.
  if (isLast && before.backfill?.remove)
    intent.backfill = { ...before.backfill, bounds: requiredBounds(work.plan, before.backfill.range) };
  return {
    state: { ...state, intent },
    isNews: intent.complete !== before.complete || unread !== before.unread || !sameJson(intent.cursor, before.cursor),
  };
}
