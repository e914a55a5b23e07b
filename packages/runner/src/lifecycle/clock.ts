import { CLOCK_TOLERANCE, ConnectorError } from "connector/contracts";
import { formatDuration, isoTime, readInstant, ZONE_LEAD } from "connector/time";
import type { StreamPlan } from "../stream-plan.js";
import { liveContents, usesTempTable } from "./facts.js";
import { restarted } from "./restart.js";
import type { LaneState, LiveState, State } from "./state.js";
import type { Moment, Work } from "./types.js";

// What a wrong clock does to a table's state, and the way back.

export function assertClockAgrees(lead: number): void {
  if (Math.abs(lead) <= CLOCK_TOLERANCE) return;
  throw new ConnectorError(
    "needs-person",
    `This machine's clock is ${formatDuration(Math.abs(lead))} ${lead > 0 ? "ahead of" : "behind"} the destination's, so a load could skip records. Set the clock, and run it again`,
  );
}

/** Now, unless a machine whose clock is a little ahead has loaded rows since: a later reading must never look older. */
export function extractionTime(state: State, now: number): number {
  const last = liveContents(state)?.at ?? 0;
  return last >= now && last <= now + CLOCK_TOLERANCE ? last + 1 : now;
}

/** The live lane after a commit that makes these changes. */
export function movedLive(before: LiveState, changes: Partial<LiveState>, { isGuarded }: Work, now: number): LiveState {
  const last = before.at ?? before.synced?.at;
  const isLongest = last !== undefined && now - last >= (before.beforePause?.length ?? CLOCK_TOLERANCE);
  const { cursor, position } = before;
  const pause = isLongest ? { length: now - last, at: last, cursor, position } : before.beforePause;
  // An earlier cursor may be from before its values were protected.
  const beforePause = pause && isGuarded ? { ...pause, cursor: null, position: undefined } : pause;
  return { ...before, ...changes, at: now, beforePause };
}

function timeOf(position: string | undefined): number {
  const time = position === undefined ? undefined : readInstant(position)?.toMillis();
  return time === undefined ? 0 : time - (position?.includes("T") ? 0 : ZONE_LEAD);
}

function reachOf(lane: LaneState, isWindowed: boolean, ...others: number[]): number {
  return Math.max(lane.at ?? 0, isWindowed ? timeOf(lane.position) : 0, ...others);
}

/** How far each lane has come by the clock, if that is in the future. */
export function futureReach({ table, live, intent }: State, now: number): { live?: number; intent?: number } {
  const ifFuture = (time: number): number | undefined => (time > now + CLOCK_TOLERANCE ? time : undefined);
  return {
    live: ifFuture(reachOf(live, table.windowed, live.synced?.at ?? 0)),
    intent: intent ? ifFuture(reachOf(intent, table.windowed, intent.startedAt)) : undefined,
  };
}

/** The state with nothing left in the future, and what `stops` a run from going on with it. */
export function backFromFuture(
  state: State,
  plan: StreamPlan,
  moment: Moment,
): { state: State; note: string; stops?: string } | undefined {
  const { now } = moment;
  const reach = futureReach(state, now);
  if (!reach.live && !reach.intent) return undefined;
  const { live: before, intent } = state;
  const found = `an earlier run's clock stood at ${isoTime(Math.max(reach.live ?? 0, reach.intent ?? 0))}, which is in the future`;
  const pause = before.beforePause;
  const isLeap =
    pause && pause.at <= now + CLOCK_TOLERANCE && pause.length >= (reach.live ?? 0) - now - CLOCK_TOLERANCE;
  const goesBack = reach.live !== undefined && mayFollowClock(plan, before.position, now);
  const { cursor = null, position } = !plan.cursorKind && reach.live ? {} : !goesBack ? before : isLeap ? pause : {};
  const contents = { at: now, hasRows: liveContents(state)?.hasRows ?? false };
  const live = reach.live
    ? { cursor, position, archived: before.archived, at: now, contents }
    : { ...before, contents };
  const repaired = { ...state, live, intent: intent && { ...restarted(intent, live, moment), contents: undefined } };

  const doubles = plan.write === "append" && (goesBack || (intent !== null && !usesTempTable(intent)));
  // Unless one leap accounts for the lead, this machine's clock may be the wrong one.
  const isExplained = isLeap && (reach.live ?? 0) - now >= pause.length / 2;
  // After a single load, no key has two versions whose order could be wrong.
  const isOneLoad =
    !before.synced || state.table.completed.some(({ madeBy, job }) => madeBy === "sync" && job === before.synced?.job);
  const garbles = plan.write === "historical" && reach.live !== undefined && !isExplained && !isOneLoad;
  return {
    state: repaired,
    note: goesBack
      ? `${found}, so it goes back to ${position ?? (cursor === null ? "the start" : "an earlier position")}`
      : found,
    stops: doubles
      ? `${found}, and going back would append rows again`
      : garbles
        ? `${found}, and so are the times of its versions`
        : undefined,
  };
}

/** Whether a cursor may have been moved by the clock. A change log's is not, nor one that is a number or has passed. */
function mayFollowClock(plan: StreamPlan, position: string | undefined, now: number): boolean {
  if (plan.strategy === "full_refresh" || !plan.cursorKind) return false;
  if (plan.cursorKind === "window") return true;
  return position === undefined ? plan.deleteMarker === undefined : timeOf(position) > now + CLOCK_TOLERANCE;
}
