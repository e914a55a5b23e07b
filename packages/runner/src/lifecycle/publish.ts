import type { RemovingStep } from "connector/contracts";
import { requiredBounds } from "./backfill-range.js";
import { extractionTime, movedLive } from "./clock.js";
import { columnsToBlank, compareTerms, keepsKey, madeAs, stalePaths, termsOf } from "./contract.js";
import { liveContents, tempTableOf } from "./facts.js";
import { catchUp, closesOnLiveLane } from "./reads.js";
import { assertMayRemove } from "./shrink-guard.js";
import type { CompletedGeneration, Intent } from "./state.js";
import type { Event, KnownTable, Moment, Next, Transition, Work } from "./types.js";
import { write } from "./write.js";

type Publication = Extract<Event, { kind: "publish" }>;

const DONE: Next = { kind: "end", status: "succeeded" };

/** What follows once the source has said that a read is complete. */
export function complete(
  table: KnownTable,
  { work, next }: Extract<Event, { kind: "complete" }>,
  moment: Moment,
): Next {
  const intent = table.state.intent as Intent;
  if (next.kind !== "read") return { kind: "publish", removal: removalOf(table, work, intent, moment.now) };
  const { lane, removal } = next.read;
  if (lane === "refresh") return catchUp(table, work, intent, moment);
  return removal ? { kind: "publish", removal } : DONE;
}

/** The commit that ends a job's work. It is the only one that removes rows which the source no longer has. */
export function publish(table: KnownTable, event: Publication, { now }: Moment): Transition {
  const { work, removal, measure } = event;
  if (removal && measure) assertMayRemove(table, work, removal, measure);
  return { ...(work.lane === "live" ? publishSync : publishIntent)(table, event, now), next: DONE };
}

function publishSync(table: KnownTable, { work, removal, measure }: Publication, now: number): Transition {
  const { state } = table;
  const live = movedLive(state.live, { synced: { at: now, job: work.job } }, work, now);
  if (!removal || !measure?.removed) return write(table, { ...state, live }, "live");
  live.contents = { at: extractionTime(state, now), hasRows: true };
  return write(table, { ...state, live }, "live", [removal], {
    mayEmpty: removal.kind === "close-unseen" ? undefined : table.name,
  });
}

function publishIntent(table: KnownTable, { work, removal, measure }: Publication, now: number): Transition {
  const { plan } = work;
  const { table: before, live } = table.state;
  const intent = table.state.intent as Intent;
  const wanted = termsOf(plan, table.layout);
  const isSwap = removal?.kind === "swap";

  const hasNewRows = measure ? measure.after > 0 : (intent.contents?.hasRows ?? false);
  const keepsRows = isSwap ? removal.sameKey && plan.write === "historical" : true;
  const hasRows = hasNewRows || (keepsRows && (liveContents(table.state)?.hasRows ?? false));
  const contents = { at: Math.max(extractionTime(table.state, now), intent.contents?.at ?? 0), hasRows };
  const handedOver = {
    cursor: plan.cursorKind ? intent.cursor : null,
    position: intent.position,
    synced: { at: now, job: work.job },
    archived: undefined,
    pullStartedAt: undefined,
  };
  const keepsCursor = intent.mode === "backfill" || closesOnLiveLane(plan, intent);
  // The cursor before a swap may be of another kind, so it is nothing to go back to.
  const earlier = isSwap && compareTerms(before, wanted).losesPosition ? { cursor: null } : live;
  // Every Remove scrubs, since the contract knows nothing of settings that changed under format 1.
  const takesPrivateValues =
    isSwap && table.hasRows && plan.privacy && (intent.mode === "remove" || stalePaths(before, wanted).length > 0);
  const state = {
    table: {
      ...before,
      ...(isSwap && { ...madeAs(plan, table.layout), damage: undefined }),
      ...(takesPrivateValues && { needsScrub: true as const }),
      generation: intent.generation,
      completed: completedAfter(before.completed, intent, now),
      finished: { id: intent.id, job: intent.job },
    },
    live: movedLive(earlier, { ...(!keepsCursor && handedOver), contents }, work, now),
    intent: null,
  };
  return write(table, state, "both", removal ? [removal] : [], {
    mayEmpty: hasRows && !hasNewRows && measure?.removed && plan.write !== "historical" ? table.name : undefined,
  });
}

function completedAfter(
  completed: CompletedGeneration[],
  { mode, generation, job, keep, before }: Intent,
  now: number,
): CompletedGeneration[] {
  if (mode === "backfill") return completed;
  const latest = {
    generation,
    madeBy: mode,
    job,
    finishedAt: now,
    rowsBefore: before.rows,
    positionBefore: before.position,
  };
  return mode === "retain" ? [...completed, latest].slice(-(keep ?? Infinity)) : [latest];
}

function removalOf(table: KnownTable, { plan }: Work, intent: Intent, now: number): RemovingStep | undefined {
  const { generation, backfill, keep, startedAt } = intent;
  const from = tempTableOf(table.name, table.state);
  if (from && backfill)
    return { kind: "replace-range", from, bounds: requiredBounds(plan, backfill.range), generation, since: startedAt };
  if (from) {
    const wanted = termsOf(plan, table.layout);
    const existing = table.tables.get(table.name);
    const blank = columnsToBlank(table.state.table, wanted, table.layout).filter((name) => existing?.has(name));
    const isCarried = (name: string): boolean =>
      !blank.includes(name) && !table.layout.columns.some((column) => column.name === name);
    const carried = table.state.table.columns
      .map(({ name }) => name)
      .filter((name) => existing?.has(name) && isCarried(name));
    return { kind: "swap", from, generation, sameKey: keepsKey(table.state.table, wanted), carried, blank };
  }
  if (intent.mode === "retain" && plan.write === "historical") return { kind: "close-unseen", seen: { generation } };
  const [oldest] = completedAfter(table.state.table.completed, intent, now);
  return keep && oldest ? { kind: "drop-generations", below: oldest.generation } : undefined;
}
