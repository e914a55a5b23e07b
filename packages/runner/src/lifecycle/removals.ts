import { ConnectorError, type Measure, type RemovingStep, type Step, waitingTableName } from "connector/contracts";
import { extractionTime } from "./clock.js";
import { stalePaths, termsOf } from "./contract.js";
import { lossOf } from "./damage.js";
import { commandOf, usesTempTable, waitingTablesOf } from "./facts.js";
import type { CompletedGeneration, Intent, Removal, TableState } from "./state.js";
import type { Event, KnownTable, Moment, Transition, Work } from "./types.js";
import { write } from "./write.js";

// What a refresh or backfill removes waits in a table of its own, until it is restored or expires.

export function unexpired(removals: Removal[] | undefined, keepFor: number, now: number): Removal[] | undefined {
  const left = removals?.filter(({ at }) => now < at + keepFor);
  return left?.length ? left : undefined;
}

/** A sync of a full refresh stream keeps nothing, and nor does another platform's refresh. */
function keepsRemoved({ goal, plan }: Work, { mode }: Intent): boolean {
  return mode !== "full_refresh" && goal.kind !== "receive" && plan.settings.keep_removed > 0;
}

/** The waiting table that a job must make before it reads, since it is to note the source's deletes there. */
export function earlyWaitingTable(
  { name, state: { intent } }: Pick<KnownTable, "name" | "state">,
  work: Work,
): string | undefined {
  const notesDeletes = work.lane === "refresh" && work.plan.write === "merge" && work.plan.deleteMarker !== undefined;
  return notesDeletes && intent && usesTempTable(intent) && keepsRemoved(work, intent)
    ? waitingTableName(name, intent.id)
    : undefined;
}

/** The members of a load with deletes that keep those keys from being restored. */
export function whereDeletesReach(table: KnownTable, work: Work): { waiting?: string[]; keepIn?: string } {
  const waiting = waitingTablesOf(table.name, table.state);
  const keepIn = earlyWaitingTable(table, work);
  return { ...(waiting.length > 0 && { waiting }), ...(keepIn && { keepIn }) };
}

/** Whether a swap is the first to apply a privacy setting to the rows that it takes. */
export function appliesPrivacy({ state: { table }, layout }: KnownTable, { plan }: Work): boolean {
  return stalePaths(table, termsOf(plan, layout)).length > 0 || Boolean(plan.privacy && table.predatesContract);
}

interface Publishing {
  work: Work;
  step: RemovingStep | undefined;
  measure: Measure | undefined;
  /** The completed generations that stay. */
  staying: CompletedGeneration[];
}

/** What waits once an intent is published, and the step that makes it so. */
export function afterPublishing(
  table: KnownTable,
  { work, step, measure, staying }: Publishing,
  now: number,
): { removals: Removal[] | undefined; step: RemovingStep | undefined } {
  const { table: before } = table.state;
  const intent = table.state.intent as Intent;
  const isSwap = step?.kind === "swap";
  if (isSwap && appliesPrivacy(table, work)) return { removals: undefined, step };
  const isRekeyed = isSwap && !step.sameKey;
  const hasKey = ({ id }: Removal): boolean =>
    table.layout.key.every(({ name }) => table.tables.get(waitingTableName(table.name, id))?.has(name));
  const earlier = before.removals?.map(
    (removal): Removal =>
      isRekeyed && !(fitsNewKey(table, work) && hasKey(removal)) ? { ...removal, isApart: true } : removal,
  );
  if (!step || !measure || !keepsRemoved(work, intent) || !takesRows(work, step, measure))
    return { removals: earlier, step };

  const removal: Removal = {
    id: intent.id,
    job: work.job,
    command: commandOf({ ...intent, isHeld: undefined }),
    at: now,
    generations: before.completed.filter(({ generation }) => !staying.some((each) => each.generation === generation)),
    // Otherwise each generation of an appending table is a whole copy, and comes back as one.
    unless: intent.backfill ? "in-generation" : work.plan.strategy === "full_refresh" ? "anywhere" : undefined,
    isApart: (isRekeyed && !fitsNewKey(table, work)) || undefined,
  };
  const keepIn = waitingTableName(table.name, intent.id);
  return { removals: [...(earlier ?? []), removal], step: { ...step, keepIn } as RemovingStep };
}

function takesRows({ plan }: Work, step: RemovingStep, { before, removed }: Measure): boolean {
  const isRekeyed = step.kind === "swap" && !step.sameKey;
  if (plan.write === "historical" && !isRekeyed) return false;
  // Rows that are not matched by key may go even where the count stays the same.
  return ("from" in step && (isRekeyed || plan.write === "append") ? before : removed) > 0;
}

/** Whether the table's present rows have the values by which the new ones are told apart. */
function fitsNewKey({ state: { table }, layout }: KnownTable, { plan }: Work): boolean {
  if ([table.shape.write, plan.write].includes("historical") || table.damage) return false;
  const isFilled = (field: string, index: number): boolean =>
    table.fields.includes(field) &&
    table.columns.find((column) => column.field === field)?.name === layout.key[index]?.name;
  return plan.write === "append" || (plan.key.length > 0 && plan.key.every(isFilled));
}

/** The removals that a restore concerns, newest first. */
function toRestore(
  { removals }: TableState,
  { keepFor, all }: { keepFor: number; all: boolean },
  now: number,
): Removal[] {
  return (unexpired(removals, keepFor, now) ?? [])
    .slice(all ? 0 : -1)
    .filter(({ isRestored }) => !isRestored)
    .reverse();
}

/** Only adds rows, and moves no cursor. What has expired goes. */
export function restore(table: KnownTable, event: Extract<Event, { kind: "restore" }>, { now }: Moment): Transition {
  const { state } = table;
  const chosen = toRestore(state.table, event, now);
  const removals = unexpired(state.table.removals, event.keepFor, now)?.map(
    (removal): Removal => (chosen.includes(removal) ? { ...removal, generations: [], isRestored: true } : removal),
  );
  if (chosen.length === 0) {
    const hasExpired = removals?.length !== state.table.removals?.length;
    return hasExpired ? write(table, { ...state, table: { ...state.table, removals } }, "both") : { state };
  }
  for (const removal of chosen) assertRestorable(table, removal);

  const isUndone = ({ generation }: CompletedGeneration): boolean =>
    chosen.some(({ generations }) => generations.some((each) => each.generation < generation));
  const completed = [...chosen.flatMap(({ generations }) => generations), ...state.table.completed]
    .map(
      (each): CompletedGeneration =>
        each.madeBy === "remove" && isUndone(each) ? { ...each, madeBy: "retain" } : each,
    )
    .sort((a, b) => a.generation - b.generation);
  const steps = chosen.map(
    ({ id, unless }): Step => ({ kind: "restore", from: waitingTableName(table.name, id), unless }),
  );
  const live = { ...state.live, contents: { at: extractionTime(state, now), hasRows: true } };
  return write(table, { ...state, table: { ...state.table, removals, completed }, live }, "both", steps, {
    mayEmpty: table.name,
  });
}

function assertRestorable(table: KnownTable, { id, command, isApart }: Removal): void {
  const waiting = waitingTableName(table.name, id);
  const loss = lossOf(table.name, table.state, table);
  const cause = !table.tables.has(waiting)
    ? `The table ${waiting}, in which they waited, is gone`
    : loss
      ? `They are in ${waiting} until the next sync, but ${loss}`
      : isApart && `They lack the table's present key. Read them from ${waiting}`;
  if (cause)
    throw new ConnectorError(
      "needs-person",
      `The rows that \`${command}\` took from ${table.name} cannot be restored. ${cause}`,
    );
}
