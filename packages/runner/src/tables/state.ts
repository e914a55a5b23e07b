import { randomUUID } from "node:crypto";
import type { Manifest } from "connector/archive";
import {
  asciiJson,
  ConfigError,
  type Json,
  type Layout,
  parseJson,
  type StateRow,
  type TimeRange,
} from "connector/core";
import type { AssignedColumn } from "./assign-columns.js";

// This file is the stored format of `_connector_state`. Times are epoch milliseconds.

const VERSION = 1;

/** How a table's rows were written, which no sync may change. */
export type Shape = Pick<Layout, "write" | "key" | "cursor">;

export interface CompletedGeneration {
  generation: number;
  /** The command that made it, and its job. */
  madeBy: "sync" | "retain" | "remove" | "full_refresh" | "clear";
  job: string;
  finishedAt?: number;
  rowsBefore?: number;
  /** Where the live cursor stood when it began. */
  positionBefore?: string;
}

/** Changed only by a commit that replaces both tokens. */
export interface TableState {
  /** Null after `clear`, when any source may take the table. */
  owner: { source: string; stream: string } | null;
  epoch: string;
  generation: number;
  completed: CompletedGeneration[];
  /** The last intent that finished, so that its other runners can tell that from its being abandoned. */
  finished?: { id: string; job: string };
  columns: AssignedColumn[];
  /** The fields that the source declared last. */
  fields: string[];
  /** Whether a position is the end of a window of time. */
  windowed: boolean;
  shape: Shape;
}

interface LaneState {
  cursor: Json;
  position?: string;
  /** The archive's files of the last commit, so that a kill cannot keep them out of a manifest. */
  archived?: Manifest;
}

export interface LiveState extends LaneState {
  /** The last read that completed. */
  synced?: { at: number; job: string };
  /** When the cursorless read that is under way began. */
  pullStartedAt?: number;
}

/** A refresh or backfill that has begun. */
export interface Intent extends LaneState {
  id: string;
  mode: "retain" | "remove" | "full_refresh" | "backfill";
  job: string;
  startedAt: number;
  generation: number;
  shape: Shape;
  keep?: number;
  /** `asTyped` tells the same command from another, although `30d` moves with the clock. */
  backfill?: { range: TimeRange; asTyped: string; remove: boolean };
  /** The live lane and the row count at the start. */
  before: { cursor: Json; position?: string; rows?: number };
  /** History has been read, so only catching up and publishing remain. */
  complete: boolean;
}

export interface State {
  table: TableState;
  live: LiveState;
  intent: Intent | null;
}

export type Lane = "live" | "refresh";

export function newId(): string {
  return randomUUID().replaceAll("-", "");
}

export function decodeState(table: string, row: StateRow): State {
  if (Number(row.version) > VERSION) {
    throw new ConfigError(
      `The state of the table ${table} has format ${row.version}, from a newer connector. Upgrade connector`,
    );
  }
  return {
    table: parseJson(row.table_state),
    live: parseJson(row.live_state),
    intent: parseJson(row.refresh_state),
  } as State;
}

/** The columns that a commit on these lanes writes, with new tokens. A lane never writes the other's. */
export function encodeState(state: State, lanes: Lane | "both"): Partial<StateRow> {
  return {
    ...(lanes === "both" && { version: `${VERSION}`, table_state: asciiJson(state.table) }),
    ...(lanes !== "refresh" && { live_token: newId(), live_state: asciiJson(state.live) }),
    ...(lanes !== "live" && { refresh_token: newId(), refresh_state: asciiJson(state.intent) }),
  };
}

export const shapeOf = ({ write, key, cursor }: Layout): Shape => ({ write, key, cursor });

export function sameShape(a: Shape, b: Shape): boolean {
  const key = ({ write, key }: Shape): string => (write === "append" ? "" : `${key.map(({ name }) => name).sort()}`);
  return a.write === b.write && key(a) === key(b);
}

export function usesTempTable({ mode, backfill }: Intent): boolean {
  return mode === "remove" || mode === "full_refresh" || backfill?.remove === true;
}

/** The command that starts or resumes an intent. */
export function commandOf({ mode, keep, backfill }: Pick<Intent, "mode" | "keep" | "backfill">): string {
  if (backfill) return `backfill ${backfill.asTyped}${backfill.remove ? " --remove" : ""}`;
  return mode === "full_refresh" ? "sync" : `refresh --${mode}${keep ? ` --keep ${keep}` : ""}`;
}

/** A daily cursor can lag a whole day, in a zone up to half a day behind UTC, and still be up to date. */
const DAILY_LAG = 36 * 3_600_000;

/** Until when a window cursor's position counts as current. Undefined for any other cursor. */
export function currentUntil({ table, live: { position } }: State): number | undefined {
  if (!table.windowed || position === undefined) return undefined;
  return Date.parse(position) + (position.includes("T") ? 0 : DAILY_LAG);
}
