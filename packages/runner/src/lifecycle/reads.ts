import type { RemovingStep, StreamRequest } from "connector/contracts";
import type { StreamPlan } from "../stream-plan.js";
import { extractionTime } from "./clock.js";
import { tempTableOf } from "./facts.js";
import { sameJson } from "./same-json.js";
import type { Intent, LiveState } from "./state.js";
import type { KnownTable, Moment, Next, Read, Work } from "./types.js";

type Timing = Pick<StreamRequest, "now" | "readBuffer">;

/** The read that does a job's work or, if an earlier job has made it, the catching up. */
export function firstNext(table: KnownTable, work: Work, moment: Moment): Next {
  const { intent, live } = table.state;
  const { plan } = work;
  const timing = { now: work.asOf ?? work.startedAt };
  if (work.lane === "live" || !intent) return { kind: "read", read: liveRead(table, work, timing, moment) };
  if (intent.complete) return catchUp(table, work, intent, moment);
  // A backfill answers for all of its range, and rows in the buffer may have come with a refresh.
  const read = intent.backfill
    ? refreshRead(table, plan, intent, { ...timing, readBuffer: true }, backfillScope(plan, intent, live))
    : refreshRead(
        table,
        plan,
        intent,
        timing,
        closesOnLiveLane(plan, intent) ? { coveredBy: intent.before.cursor } : undefined,
      );
  return { kind: "read", read };
}

export function catchUp(table: KnownTable, work: Work, intent: Intent, moment: Moment): Next {
  // A full refresh stream has no live lane that could have moved.
  const needsFreshState = work.plan.strategy !== "full_refresh";
  return { kind: "catch-up", read: closingRead(table, work, intent, moment), needsFreshState };
}

/** Such a Retain rereads only what syncs had covered, and leaves the rest to the live cursor. */
export function closesOnLiveLane({ cursorKind }: StreamPlan, { mode }: Intent): boolean {
  return mode === "retain" && cursorKind === "window";
}

function closingRead(table: KnownTable, work: Work, intent: Intent, moment: Moment): Read | undefined {
  const { plan } = work;
  const { live } = table.state;
  const hasSynced = !sameJson(live.cursor, intent.before.cursor);
  const appends = plan.write === "append";
  // A foreign source may repeat its last records, and with no sync in between there is nothing to catch up with.
  if (!plan.cursorKind || (appends && plan.cursorKind === "opaque" && !hasSynced)) return undefined;
  // A record edited within the buffer would otherwise look deleted.
  const timing = { now: work.asOf ?? moment.now, readBuffer: !appends };
  if (closesOnLiveLane(plan, intent)) return liveRead(table, work, timing, moment);
  if (!intent.backfill) return refreshRead(table, plan, intent, timing);
  if (appends) return refreshRead(table, plan, intent, timing, backfillScope(plan, intent, live));
  // Its temp table may hold a key that a sync has deleted since.
  if (!intent.backfill.remove || !plan.deleteMarker || !hasSynced) return undefined;
  const since = Math.max(intent.backfill.range[1], intent.startedAt - plan.overlap - plan.buffer);
  return refreshRead(table, plan, intent, timing, { range: [since, Infinity] });
}

/** An appending stream rereads only what syncs have read, or a later sync would load the rest again. */
function backfillScope(plan: StreamPlan, intent: Intent, live: LiveState): StreamRequest["reread"] {
  return { range: intent.backfill?.range, ...(plan.write === "append" && { coveredBy: live.cursor }) };
}

function liveRead({ name, state }: KnownTable, { plan, goal }: Work, timing: Timing, { now }: Moment): Read {
  const { generation } = state.table;
  const closesUnseen = plan.write === "historical" && !plan.cursorKind;
  const since = closesUnseen ? (state.live.pullStartedAt ?? extractionTime(state, now)) : undefined;
  const minimum = goal.kind === "receive" ? goal.generations.minimum : 0;
  const below = minimum === "current" ? generation : minimum;
  const unseen: RemovingStep | undefined = since === undefined ? undefined : { kind: "close-unseen", seen: { since } };
  return {
    lane: "live",
    request: requestFor(plan, state.live.cursor, timing),
    into: name,
    generation,
    extractedSince: since,
    removal: below > 0 ? { kind: "drop-generations", below } : unseen,
  };
}

function refreshRead(
  { name, state }: KnownTable,
  plan: StreamPlan,
  { cursor, generation }: Intent,
  timing: Timing,
  reread?: StreamRequest["reread"],
): Read {
  const request = { ...requestFor(plan, cursor, timing), reread };
  return { lane: "refresh", request, into: tempTableOf(name, state) ?? name, generation };
}

function requestFor(plan: StreamPlan, state: StreamRequest["state"], timing: Timing): StreamRequest {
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
