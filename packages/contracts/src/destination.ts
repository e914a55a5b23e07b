import type { z } from "zod";
import type { ColumnType } from "./fields.js";
import type { Json } from "./json.js";
import type { ConnectorContext } from "./source.js";

export interface Column {
  name: string;
  type: ColumnType;
}

/** A stream's table, as the configuration and the source now describe it. */
export interface Layout {
  /** The data columns, in the order of a spool row. */
  columns: Column[];
  /** `merge` keeps one row for a key, and `historical` one for each version of it. */
  write: "append" | "merge" | "historical";
  /** The columns that identify a record. If there are none, `merge` goes by record hash. */
  key: Column[];
  /** The user's order. Of two records with one key, the first in it wins, nulls last; then the later extraction. */
  order: (Column & { descending: boolean })[];
  /** With no `order` the higher cursor wins, where both are numbers or times that have passed. */
  cursor?: Column;
  /** Whether a number in the cursor counts seconds or milliseconds since 1970. */
  cursorIsTime?: boolean;
  /** Whether a merged key that goes keeps its row, with `_deleted_at` set. */
  marksDeletes?: boolean;
  /** For a copy: a spool row has the table's own columns after `columns`, and is inserted as it is. */
  isVerbatim?: boolean;
}

const ON_EVERY_TABLE: Column[] = [
  { name: "_generation_id", type: "integer" },
  { name: "_first_generation_id", type: "integer" },
  { name: "_sync_id", type: "string" },
  { name: "_extracted_at", type: "timestamp" },
  { name: "_loaded_at", type: "timestamp" },
  { name: "_first_loaded_at", type: "timestamp" },
  { name: "_meta", type: "json" },
  { name: "_extra", type: "json" },
];
const KEY_HASH: Column = { name: "_key_hash", type: "string" };
const RECORD_HASH: Column = { name: "_record_hash", type: "string" };
const VALIDITY: Column[] = [
  { name: "_valid_from", type: "timestamp" },
  { name: "_valid_to", type: "timestamp" },
  { name: "_is_current", type: "boolean" },
];

export const DELETED_AT: Column = { name: "_deleted_at", type: "timestamp" };

/** The columns that a table has beside its data. */
export function ownColumns({ write, key, marksDeletes }: Pick<Layout, "write" | "key" | "marksDeletes">): Column[] {
  if (write === "historical") return [...ON_EVERY_TABLE, KEY_HASH, RECORD_HASH, ...VALIDITY];
  if (write === "append") return ON_EVERY_TABLE;
  return [...ON_EVERY_TABLE, key.length > 0 ? KEY_HASH : RECORD_HASH, ...(marksDeletes ? [DELETED_AT] : [])];
}

/** The columns that make two rows the same record. None in an appending table. */
export function identityColumns({ write, key }: Pick<Layout, "write" | "key">): Column[] {
  if (write === "append") return [];
  return key.length > 0 ? [...key, KEY_HASH] : [RECORD_HASH];
}

/** How far clocks may differ, in milliseconds. A time further ahead than this lies in the future. */
export const CLOCK_TOLERANCE = 5 * 60_000;

/** A table's row in `_connector_state`. The three states are JSON that only the runner reads. */
export interface StateRow {
  version: string;
  live_token: string;
  refresh_token: string;
  table_state: string;
  live_state: string;
  refresh_state: string;
}

/** The columns that a table has, each with its type if that is one of ours. */
export type Catalog = Map<string, ColumnType | undefined>;

export interface StoredTable {
  state?: StateRow;
  /** The live table, its temp tables and its waiting tables, by name, as far as they exist. */
  tables: Map<string, Catalog>;
  /** Whether the live table has a row, at the instant of `state`. */
  hasRows: boolean;
  /** The live table's columns that refuse null and have no default. */
  required: string[];
  /** The live table's columns that a foreign key refers to. */
  referenced: string[];
  /** How many milliseconds this machine's clock is ahead of the destination's, at least. Behind, if negative. */
  clockLead: number;
}

/** What follows a layout's columns in a spool row. */
export const spoolColumns: Column[] = [
  { name: "_extracted_at", type: "timestamp" },
  { name: "_meta", type: "json" },
  { name: "_extra", type: "json" },
  { name: "_key_hash", type: "string" },
  { name: "_record_hash", type: "string" },
  { name: "_deleted", type: "boolean" },
  { name: "_seq", type: "integer" },
];

/** Names that no field may take: our own columns, and `_work_*` for values inside a statement. */
export const OWN_COLUMN =
  /^_(?:(?:first_)?(?:generation_id|loaded_at)|sync_id|extracted_at|meta|extra|(?:key|record)_hash|valid_(?:from|to)|is_current|deleted|seq|work_[a-z_]+)$/;

/**
 * Rows on disk, as headerless UTF-8 CSV with `\n` after each row. Null is an empty unquoted field, and a quote inside
 * a quoted field is doubled. Every value is valid for its column, so a loader need not check any.
 */
export interface SpoolFile {
  path: string;
  rows: number;
  /** The most bytes that a row may have. */
  longestRow: number;
  quote: DestinationTraits["quote"];
}

/** One table's rows for one commit. */
export interface Load {
  files: SpoolFile[];
  /** Whether any key column holds a null. */
  hasNullKeys: boolean;
  /** Whether any row deletes its key. */
  hasDeletes: boolean;
}

/** Half-open ranges of a column's values, as text that can be cast to its type. */
export type RangeBounds = [from: string, to: string][];

/** The rows whose value in a column is one of some, which are given as text. */
export interface Match {
  column: Column;
  texts: string[];
}

/** With `keepIn`, the rows that a step takes wait in that table, unless the source has deleted their keys. */
type Keeping = { keepIn?: string };

export type Step =
  /**
   * Writes rows into the live table or a temp table, as the layout says. An unchanged row is left alone, except that
   * with `notesSightings` its `_extracted_at` moves: another lane may yet commit what it read in between.
   * A key that it deletes also leaves the `waiting` tables, and is noted in `keepIn` as one that must not wait there.
   */
  | ({
      kind: "load";
      into: string;
      load: Load;
      generation: number;
      notesSightings?: boolean;
      waiting?: string[];
    } & Keeping)
  /**
   * Makes a temp table's rows the live table's only rows. If `sameKey`, keys that stay keep their first generation and
   * the `carried` columns, and a historical table keeps its versions. `blank` columns keep no old value. With
   * `marks`, keys that vanish stay as deleted.
   */
  | ({
      kind: "swap";
      from: string;
      generation: number;
      sameKey: boolean;
      carried: string[];
      blank: string[];
      marks?: boolean;
    } & Keeping)
  /** Makes a temp table's rows the only ones whose cursor is within `bounds`, sparing those extracted `since`. */
  | ({ kind: "replace-range"; from: string; bounds: RangeBounds; generation: number; since: number } & Keeping)
  /** Adds a temp table's rows to the live table's, merging where the layout says so. */
  | { kind: "absorb"; from: string }
  | ({ kind: "drop-generations"; below: number } & Keeping)
  /** Closes the current versions that a full read did not see. */
  | { kind: "close-unseen"; seen: { since: number } | { generation: number } }
  | { kind: "clear" }
  /**
   * Adds a waiting table's rows to the live table, except those whose key it has. An appending table gets them all,
   * or only those that it does not have `unless` says where.
   */
  | { kind: "restore"; from: string; unless?: "in-generation" | "anywhere" }
  /** Deletes matching rows from each table. A historical key whose latest version matches leaves all of them. */
  | { kind: "erase"; matches: Map<string, Match[]> }
  /** Lowers to `at` the times in our own columns that a wrong clock put in the future. */
  | { kind: "cap-times"; at: number };

/** The steps that remove or close rows, and so are measured by the shrink guard. */
export type RemovingStep = Exclude<Step, { kind: "load" | "absorb" | "cap-times" | "restore" | "erase" }>;

/** What a removing step would do. */
export interface Measure {
  /** The rows that it could remove. An appending table has a copy in each generation, and only the largest counts. */
  before: number;
  /** How many rows there would be in their place. */
  after: number;
  /** How many of the keys would stay. The same as `after` where rows have no key to compare. */
  kept: number;
  /** How many rows would go, or be closed. */
  removed: number;
}

/** What a commit did to one live table. */
export interface Tally {
  /** Rows that the source's deletes removed, marked or closed, or that were erased. */
  removed: number;
  restored: number;
  /** Records that were left out because the stored version comes first in the order. */
  lost: number;
  /** Whether the change's `ifEmpty` applied. */
  isEmpty: boolean;
}

/** A table with everything needed to write SQL for it. */
export interface TableTarget extends Pick<StoredTable, "tables" | "hasRows" | "referenced"> {
  name: string;
  layout: Layout;
}

export interface TableChange {
  table: TableTarget;
  /** The tokens that the state row must still hold. Left out: there must be no row yet. */
  expect?: Partial<Pick<StateRow, "live_token" | "refresh_token">>;
  /** It is also a conflict if the live table has no row, as when someone has just emptied it. */
  expectsRows?: boolean;
  state: Partial<StateRow>;
  steps: Step[];
  /** What to store instead, if the steps leave this table without a row. */
  ifEmpty?: { table: string; state: Partial<StateRow> };
}

export interface Commit {
  jobId: string;
  changes: TableChange[];
  /** Whether the source is being read meanwhile, which keeps one core busy. */
  isBesideRead?: boolean;
}

export interface QueryResult {
  columns: string[];
  /** Numbers are exact, times are ISO text, and JSON columns are parsed. */
  rows: Json[][];
}

export interface GenerationSummary {
  generation: number | null;
  rows: number;
  cursorFrom: Json;
  cursorTo: Json;
  sums: Record<string, Json>;
}

export interface DiffRequest {
  /** The refresh to judge by: its generation, when it finished, and where the cursor stood when it began. */
  generation: number;
  finishedAt: number;
  cursorBefore?: number;
  /** How many keys of each kind to list. */
  limit: number;
}

export interface KeyList {
  count: number;
  keys: Record<string, Json>[];
}

export interface Diff {
  /** The cursor range of what the source still returns. */
  returned: { from: Json; to: Json };
  /** Keys that the refresh did not return, although they are not older than that range. */
  missing: KeyList;
  /** Keys that it did not return and that are older: the source may simply have forgotten them. */
  forgotten: KeyList;
  /** Keys that only the refresh returned. */
  found: KeyList;
}

export interface PreviewRequest {
  /** A row that was extracted after this is newer than the temp table's, and is left out as `pending`. */
  readAt: number;
  /** How many examples of each kind to give. */
  limit: number;
}

export type Row = Record<string, Json>;

/** What a removing step would do to the live table's rows. No example shows a value that the step blanks. */
export interface Preview {
  added: { count: number; examples: Row[] };
  removed: { count: number; examples: Row[] };
  /** `columns` counts the rows in which each differs. */
  changed: { count: number; columns: Record<string, number>; examples: { key: Row; before: Row; after: Row }[] };
  pending: number;
}

/** The rows whose `_extracted_at` is `after` one time and `upTo` another. Without `after`, those that have none too. */
export interface Part {
  after?: string;
  upTo?: string;
}

/** A value that is not null. Without its text, it stands for the largest of its type. */
export interface StoredValue {
  type: ColumnType;
  text?: string;
}

export interface DestinationTraits {
  /** A quote character that it takes in spool files, as well as `"`. */
  quote: '"' | "'";
  /** Whether text can hold U+0000. If not, it is replaced and the row is flagged. */
  storesNul: boolean;
  /** Once `inspect` has run: a global pattern for each character that the database's encoding lacks, if it lacks any. */
  missingCharacters?(): RegExp | undefined;
  /** Where numbers inside JSON have limits: whether this one is within them. */
  storesJsonNumber?(text: string): boolean;
  /** Where a row's size has a limit: how many of these values, from the first, fit beside the table's other columns. */
  valuesThatFit?(values: StoredValue[], otherColumns: number): number;
  /** The most bytes in a table's or column's name. */
  longestName: number;
  /** Names that a column cannot have, even in quotes. */
  reservedNames: string[];
  /** A checkpoint is committed once this many rows or bytes have gathered, or this many milliseconds have passed. */
  commitAfter: { rows: number; bytes: number; milliseconds: number };
  /** A spool file is closed once it has this many rows or bytes, so that it can be sent ahead while the next is written. */
  closeFileAfter: { rows: number; bytes: number };
}

export interface Destination {
  readonly traits: DestinationTraits;

  /** Throws, naming what is missing, unless tables can be created and these can be loaded. Leaves no table behind. */
  check(tables?: string[]): Promise<void>;

  /** Reads state and catalog, in one statement if the tables exist, and creates nothing. Every name gets an entry. */
  inspect(tables: string[], mayWriteNext?: boolean): Promise<Map<string, StoredTable>>;

  /**
   * Creates whichever of the live table and the given temp table is missing, adds the columns they lack, and updates
   * `table.tables`. It never drops or alters a column, and runs nothing when nothing is missing. A temp table is as
   * durable as the state that names it.
   */
  prepare(table: TableTarget, tempTable?: string): Promise<void>;

  /** The same for a table in which removed rows wait. It gets the columns that the live table has now. */
  prepareWaiting(table: TableTarget, waitingTable: string): Promise<void>;

  /** Every row of the state table, by its table's name. Call `inspect` first. */
  states(): Promise<Map<string, StateRow>>;

  /** Stages or uploads a load's newest file early. This only saves time: whatever it leaves is done later. */
  sendAhead(table: TableTarget, files: SpoolFile[]): Promise<void>;

  /** Moves the files to where `commit` can load them. Runs while the commit before is still under way. */
  upload(table: string, files: SpoolFile[]): Promise<void>;

  /**
   * Applies every change in one transaction, or none of them.
   *
   * - Tokens are compared and replaced first, which makes writers take turns. If one differs the result is `conflict`
   *   and nothing changes, so a superseded or repeated commit is harmless.
   * - A reader sees a table as it was before or as it is after, and the table keeps its identity, grants and views.
   * - It fails unless exactly the files' `rows` arrived.
   * - After an error the commit may or may not have happened. Only the state row can tell.
   */
  commit(commit: Commit): Promise<Map<string, Tally> | "conflict">;

  /** The statements that `prepare`, `upload` and `commit` would run. */
  explain(commit: Commit, tempTable?: string): string[];

  dropTempTable(name: string): Promise<void>;

  /** Gives a table another name, with its rows and grants. `layout` finds its index and staging table, to drop. */
  renameTable(from: string, to: string, layout: Layout): Promise<void>;

  /** Removes what is left of these tables' deleted values, as far as it can: from its own files, and from statistics. */
  scrub(tables: string[]): Promise<void>;

  countRows(table: string): Promise<number>;

  /** Undefined if one of the step's tables is gone, as when another run has taken this one's place. */
  measure(table: TableTarget, step: RemovingStep): Promise<Measure | undefined>;

  generations(table: TableTarget, sums: string[]): Promise<GenerationSummary[]>;

  diff(table: TableTarget, request: DiffRequest): Promise<Diff>;

  /** Undefined if one of the step's tables is gone. */
  preview(table: TableTarget, step: RemovingStep, request: PreviewRequest): Promise<Preview | undefined>;

  /**
   * Tells each distinct value that may be one of those sought, as text, with its number of rows. In a column of text or
   * JSON, that is any which has a sought text's letters and digits. Only those are sent to the server.
   */
  search(table: string, sought: Match, onValue: (text: string, rows: number) => void, limit?: number): Promise<void>;

  /** The distinct keys of the live table's matching rows or, in a historical one, of its matching latest versions. */
  matchingKeys(table: TableTarget, matches: Match[]): Promise<Json[][]>;

  /** Divides the rows `after` a time into parts of about this size. */
  parts(table: string, rows: number, after?: string): Promise<Part[]>;

  /** Reads these columns of one part as spool rows, without their line ends. */
  readPart(
    table: string,
    request: Part & { columns: Column[]; quote: SpoolFile["quote"] },
    onRows: (rows: string[]) => void,
  ): Promise<void>;

  /** Runs one statement that only reads. Unqualified names resolve to the destination's schema. */
  query(sql: string): Promise<QueryResult>;

  close(): Promise<void>;
}

export interface DestinationContext extends ConnectorContext {
  stateDirectory: string;
  /** Ends waiting, but never a commit that is under way. */
  signal: AbortSignal;
}

export interface DestinationDefinition<Config extends z.ZodType = z.ZodType> {
  name: string;
  config: Config;
  /** Connects only when first used. */
  open(config: z.output<Config>, context: DestinationContext): Destination;
}

/** Which generation a stream's rows get, and below which older rows go once it is complete. */
export interface GivenGenerations {
  /** Left out: the table's own or, if only the current one is kept, the next. */
  current?: number;
  minimum: number | "current";
}
