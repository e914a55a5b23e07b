import type { RangeBounds, RemovingStep } from "connector/contracts";
import { requiredBounds } from "./backfill-range.js";
import { extractionTime, movedLive } from "./clock.js";
import { columnsToBlank, compareTerms, keepsKey, madeAs, termsOf } from "./contract.js";
import { liveContents, tempTableOf } from "./facts.js";
import { catchUp, closesOnLiveLane } from "./reads.js";
import { afterPublishing, appliesPrivacy } from "./removals.js";
import { assertMayRemove } from "./shrink-guard.js";
import type { CompletedGeneration, Intent, Terms } from "./state.js";
import type { Event, KnownTable, Moment, Next, Transition } from "./types.js";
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
  if (next.kind !== "read") {
    const { goal, plan } = work;
    if (intent.isHeld && goal.kind === "refresh" && !goal.publishes) return DONE;
    const bounds = intent.backfill?.remove ? requiredBounds(plan, intent.backfill.range) : undefined;
    return { kind: "publish", removal: removalOf(table, intent, termsOf(plan, table.layout), bounds) };
  }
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
  const keepsRows = isSwap ? removal.marks || (removal.sameKey && plan.write === "historical") : true;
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
    isSwap &&
    (table.hasRows || before.removals) &&
    plan.privacy &&
    (intent.mode === "remove" || appliesPrivacy(table, work));
  const completed = completedAfter(before.completed, intent, now);
  const { removals, step } = afterPublishing(table, { work, step: removal, measure, staying: completed }, now);
  const state = {
    table: {
      ...before,
      ...(isSwap && { ...madeAs(plan, table.layout), damage: undefined, predatesContract: undefined }),
      ...(takesPrivateValues && { needsScrub: true as const }),
      generation: intent.generation,
      completed,
      removals,
      finished: { id: intent.id, job: intent.job, ...(work.job !== intent.job && { publishedBy: work.job }) },
    },
    live: movedLive(earlier, { ...(!keepsCursor && handedOver), contents }, work, now),
    intent: null,
  };
  const takesAll = !hasNewRows && measure?.removed && plan.write !== "historical";
  // An erase may have emptied the temp table, which nothing has measured.
  const isUnsure = !measure && before.erasures;
  return write(table, state, "both", step ? [step] : [], {
    mayEmpty: hasRows && (takesAll || isUnsure) ? table.name : undefined,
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

/** What publishing would do to a table whose intent has been read to its end. Undefined if it removes nothing. */
export function pendingRemoval(table: KnownTable): RemovingStep | undefined {
  const { intent } = table.state;
  const contract = intent?.contract;
  if (!intent?.complete || !contract || (intent.backfill && !intent.backfill.bounds)) return undefined;
  return removalOf(table, intent, { shape: intent.shape, contract }, intent.backfill?.bounds);
}

function removalOf(
  table: KnownTable,
  intent: Intent,
  wanted: Required<Terms>,
  bounds: RangeBounds | undefined,
): RemovingStep | undefined {
  const { generation, keep, startedAt } = intent;
  const from = tempTableOf(table.name, table.state);
  if (from && bounds) return { kind: "replace-range", from, bounds, generation, since: startedAt };
  if (from) {
    const existing = table.tables.get(table.name);
    const blank = columnsToBlank(table.state.table, wanted, table.layout).filter((name) => existing?.has(name));
    const isCarried = (name: string): boolean =>
      !blank.includes(name) && !table.layout.columns.some((column) => column.name === name);
    const carried = table.state.table.columns
      .map(({ name }) => name)
      .filter((name) => existing?.has(name) && isCarried(name));
    const sameKey = keepsKey(table.state.table, wanted);
    const { excluded, hashed } = wanted.contract.privacy;
    // A row can stay as deleted only if it keeps what identifies it, and is known to hold no protected value.
    const mayLeak = table.state.table.predatesContract && excluded.length + hashed.length > 0;
    const marks =
      wanted.shape.marksDeletes &&
      sameKey &&
      !mayLeak &&
      (wanted.shape.key.length > 0 || !blank.includes("_record_hash"));
    return { kind: "swap", from, generation, sameKey, carried, blank, ...(marks && { marks }) };
  }
  if (intent.mode === "retain" && wanted.shape.write === "historical")
    return { kind: "close-unseen", seen: { generation } };
  const [oldest] = completedAfter(table.state.table.completed, intent, startedAt);
  return keep && oldest ? { kind: "drop-generations", below: oldest.generation } : undefined;
}
