import { randomUUID } from "node:crypto";
import type { Manifest } from "connector/archive";
import {
  asciiJson,
  ConfigError,
  type Field,
  type Json,
  type Layout,
  parseJson,
  type StateRow,
  type TimeRange,
} from "connector/contracts";
import type { StreamSettings } from "connector/project";
import type { AssignedColumn } from "./assign-columns.js";

// This file is the stored format of `_connector_state`. Times are epoch milliseconds.

// Format 1 is this one without the members that say so. The first run to meet such a row adds them.
const VERSION = 2;

export interface Owner {
  /** Not in format 1. */
  connection?: string;
  /** The source's kind and account. */
  source: string;
  stream: string;
}

/** How rows are written, and in which columns their key and cursor are. */
export type Shape = Pick<Layout, "write" | "key" | "cursor">;

/** The settings that decide what a row is. */
export type RowSettings = Pick<
  StreamSettings,
  "cursor_field" | "deduplication" | "column_types" | "exclude_columns" | "hash_columns"
>;

/** What rows were made from, in the source's names for its fields. */
export interface Contract {
  strategy: NonNullable<StreamSettings["load_strategy"]>;
  key: string[];
  /** Left out if every read returns everything. */
  cursor?: { kind: "window" | "opaque"; field?: string; zone?: string; format?: string };
  /** The user's, such as `updated_at desc`. */
  order: string[];
  /** Where records are known by their hash: the source's fields, if another type would spell a value otherwise. */
  hashedFields?: Field[];
  /** Paths, in lower case. `salt` is a fingerprint. */
  privacy: { excluded: string[][]; hashed: string[][]; salt?: string };
  /** As the configuration had them, so that a later run can go on with one that is left out. */
  settings: RowSettings;
}

/** What a table's rows, or those of a refresh, have in common. */
export interface Terms {
  shape: Shape;
  /** Not in format 1. */
  contract?: Contract;
}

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
export interface TableState extends Terms {
  /** Null after `clear`, when any source may take the table. */
  owner: Owner | null;
  /** What its connection and stream were called before each rename. The archive has files under those names. */
  formerNames?: { connection: string; stream: string }[];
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
  /** What was done to it by hand that only a rebuild can mend, and whether rows can still be matched by key. */
  damage?: { what: string; keepsKey: boolean };
  /** Values that are now protected have left the table, and may still be in the destination's files. */
  needsScrub?: true;
}

export interface LaneState {
  cursor: Json;
  position?: string;
  /** The machine's time at the last commit. Not in format 1, nor is `contents`. */
  at?: number;
  /** Whether the table that this lane loads had rows after its last change. No row was extracted later than `at`. */
  contents?: { at: number; hasRows: boolean };
  /** The archive's files of the last commit, so that a kill cannot keep them out of a manifest. */
  archived?: Manifest;
}

export interface LiveState extends LaneState {
  /** The last read that completed. */
  synced?: { at: number; job: string };
  /** When the cursorless read that is under way began. */
  pullStartedAt?: number;
  /** The lane before the longest time between two commits, which is where a clock that leapt ahead did so. */
  beforePause?: { length: number; at: number; cursor: Json; position?: string };
}

/** A refresh or backfill that has begun. */
export interface Intent extends LaneState, Terms {
  id: string;
  mode: "retain" | "remove" | "full_refresh" | "backfill";
  job: string;
  startedAt: number;
  generation: number;
  keep?: number;
  /** `asTyped` tells the same command from another, although `30d` moves with the clock. */
  backfill?: { range: TimeRange; asTyped: string; remove: boolean };
  /** The live lane and the row count at the start. */
  before: { cursor: Json; position?: string; at?: number; rows?: number };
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

/** The same intent with nothing read yet. Its new id names a new temp table. */
export function restarted(intent: Intent, { cursor, position, at }: LiveState, startedAt: number): Intent {
  return {
    ...intent,
    id: newId(),
    startedAt,
    at: undefined,
    before: { ...intent.before, cursor, position, at },
    cursor: null,
    position: undefined,
    contents: usesTempTable(intent) ? undefined : intent.contents,
    complete: false,
  };
}

/** A table that no connection owns and that has no position. Its new epoch stops the jobs that were loading it. */
export function released({ table }: State): State {
  return {
    table: { ...table, owner: null, epoch: newId(), finished: undefined, damage: undefined },
    live: { cursor: null },
    intent: null,
  };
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
