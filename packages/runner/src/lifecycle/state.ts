import type { Manifest } from "connector/archive";
import type { Field, Json, Layout, RangeBounds, TimeRange } from "connector/contracts";
import type { StreamSettings } from "connector/project";
import type { AssignedColumn } from "./assign-columns.js";

// This file is the stored format of `_connector_state`. Times are epoch milliseconds.

/** Format 1 lacks the members that say so. The first job to meet such a row adds them. */
export const STATE_VERSION = 2;

export interface Owner {
  /** Not in format 1. */
  connection?: string;
  /** The source's kind and account. */
  source: string;
  stream: string;
}

/** How rows are written, and in which columns their key and cursor are. */
export type Shape = Pick<Layout, "write" | "key" | "cursor" | "marksDeletes">;

/** The settings that decide what a row is. */
export type RowSettings = Pick<
  StreamSettings,
  "cursor_field" | "deduplication" | "column_types" | "exclude_columns" | "hash_columns" | "deletes"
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

/** What one refresh or backfill removed. Its rows wait in a table that is named by its id. */
export interface Removal {
  id: string;
  job: string;
  command: string;
  at: number;
  /** The completed generations that went with the rows. */
  generations: CompletedGeneration[];
  /** Where an appending table may still have some of the rows. */
  unless?: "in-generation" | "anywhere";
  /** The table is keyed in a way that its rows cannot be. */
  isApart?: true;
  /** Its rows are back. It stays listed, so that a second restore goes no further. */
  isRestored?: true;
}

/** The values of one field whose records no load may store. */
export interface Erasure {
  /** The new tables that take it over: those of this connection and, if given, this stream. */
  connection: string;
  stream?: string;
  path: string[];
  salt: string;
  hashes: string[];
}

/** How far a copy from another connection's table has come. */
export interface CopyProgress {
  from: string;
  /** Stands for that table's state. The copy starts again if it changes. */
  version: string;
  /** The extraction time up to which rows have been read. */
  reached?: string;
  rowsRead: number;
  isRead: boolean;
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
  /** The last intent that finished, so that another job that worked on it knows that it was not abandoned. */
  finished?: { id: string; job: string; publishedBy?: string };
  columns: AssignedColumn[];
  /** The fields that the source declared last. */
  fields: string[];
  /** Whether a position is the end of a window of time. */
  windowed: boolean;
  /** What was done to it by hand that only a rebuild can mend, and whether rows can still be matched by key. */
  damage?: { what: string; keepsKey: boolean };
  /** Values that are now protected have left the table, and may still be in the destination's files. */
  needsScrub?: true;
  /** Its cursor may hold protected values, perhaps another stream's, and is stored accordingly. */
  isGuarded?: true;
  /** Its cursor once had an erased value, and so is guarded for good. */
  cursorHadErased?: true;
  /** Some rows are from before it had a contract, so they may hold values that the contract protects. */
  predatesContract?: true;
  /** Oldest first. */
  removals?: Removal[];
  /** They outlast everything else, `clear` included. */
  erasures?: Erasure[];
  /** While it is set, the table has only some of its rows, and no position. */
  copy?: CopyProgress;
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
  /** What the source has left out of a read that ends in a removal. */
  unread?: string;
}

export interface LiveState extends LaneState {
  /** The last read that completed. */
  synced?: { at: number; job: string };
  /** When the cursorless read that is under way began. */
  pullStartedAt?: number;
  /** The lane as it was before the longest gap between two commits. If a clock leapt ahead, it did so in that gap. */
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
  /** Only `refresh --publish` may publish it. */
  isHeld?: true;
  /** `asTyped` is the range as it was given. It identifies the backfill, since an age such as `30d` moves. */
  backfill?: { range: TimeRange; asTyped: string; remove: boolean; bounds?: RangeBounds };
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
