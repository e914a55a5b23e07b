import { tempTableName, waitingTableName } from "connector/contracts";
import type { StoredCommand } from "connector/project";
import type { Intent, LaneState, State } from "./state.js";

// What follows from a state, for those who only read it.

export function usesTempTable({ mode, backfill }: Intent): boolean {
  return mode === "remove" || mode === "full_refresh" || backfill?.remove === true;
}

export function tempTableOf(table: string, { intent }: State): string | undefined {
  return intent && usesTempTable(intent) ? tempTableName(table, intent.id) : undefined;
}

/** The tables in which removed rows wait. */
export function waitingTablesOf(table: string, state: State): string[] {
  return (state.table.removals ?? []).flatMap(({ id, isRestored }) => (isRestored ? [] : waitingTableName(table, id)));
}

/** The tables beside the live one that the state needs, whether or not they exist yet. */
export function workTablesOf(table: string, state: State): string[] {
  const { intent } = state;
  const ofIntent = [tempTableOf(table, state) ?? [], intent ? waitingTableName(table, intent.id) : []].flat();
  return [...ofIntent, ...waitingTablesOf(table, state)];
}

/** A state that only holds erasures, for a table that no job has made yet. */
export function isPlaceholder({ table }: State): boolean {
  return table.completed.length === 0;
}

/** The live table's contents, as the lane that changed them last knew them. */
export function liveContents({ live, intent }: State): LaneState["contents"] {
  const others = intent && !usesTempTable(intent) ? intent.contents : undefined;
  return others && others.at >= (live.contents?.at ?? 0) ? others : live.contents;
}

export function hasLoaded(state: State): boolean {
  const { live, intent } = state;
  return (
    live.cursor !== null ||
    live.synced !== undefined ||
    liveContents(state)?.hasRows === true ||
    (intent !== null && (intent.cursor !== null || intent.complete))
  );
}

/** With no cursor to catch up by, a Remove would undo what a sync has loaded since it began, so it must read again. */
export function wasOvertaken({ live }: State, { mode, before }: Intent, hasCursor: boolean): boolean {
  return mode === "remove" && !hasCursor && live.at !== before.at;
}

/** The unfinished Retain, whose generation the live table already has rows of. */
export function unfinishedRetain({ intent }: State): Intent | undefined {
  return intent?.mode === "retain" ? intent : undefined;
}

/** The command that starts or resumes an intent, for showing to people. */
export function commandOf({
  mode,
  keep,
  backfill,
  isHeld,
}: Pick<Intent, "mode" | "keep" | "backfill" | "isHeld">): StoredCommand {
  if (backfill) return `backfill ${backfill.asTyped}${backfill.remove ? " --remove" : ""}`;
  return mode === "full_refresh"
    ? "sync"
    : `refresh --${mode}${keep ? ` --keep ${keep}` : ""}${isHeld ? " --hold" : ""}`;
}

export function finishingCommandOf(intent: Intent): StoredCommand {
  return intent.isHeld ? "refresh --publish" : commandOf(intent);
}

/** A daily cursor can lag a whole day, in a zone up to half a day behind UTC, and still be up to date. */
const DAILY_LAG = 36 * 3_600_000;

/** Until when a window cursor's position counts as current. Undefined for any other cursor. */
export function currentUntil({ table, live: { position } }: State): number | undefined {
  if (!table.windowed || position === undefined) return undefined;
  return Date.parse(position) + (position.includes("T") ? 0 : DAILY_LAG);
}
