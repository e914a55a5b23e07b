import type { ColumnType, DestinationTraits, Json, QueryResult, SpoolFile } from "connector/contracts";

export interface Statement {
  sql: string;
  parameters?: string[];
  /** A compare-and-swap: unless it changes exactly one row, the commit is a conflict. */
  guard?: boolean;
  /** What it tells of a table. `counts`: its one row is the records lost and the rows removed. `empty`: `ifEmpty`. */
  tells?: { table: string; what: "counts" | "empty" };
  /** The files whose rows this statement must load. A driver that streams them finds them here. */
  files?: SpoolFile[];
}

/** How one database spells SQL, and which way of doing a thing suits it. */
export interface Dialect {
  traits: DestinationTraits;
  types: Record<ColumnType, string>;
  /** Our type for a column in the catalog, if it holds every value of that type unchanged. */
  typeOf(dataType: string, precision: number, scale: number): ColumnType | undefined;
  /** A quoted column or table name. */
  identifier(name: string): string;
  /** The reverse, for a name in the catalog. Undefined if `identifier` cannot spell it. */
  nameOf(catalogName: string): string | undefined;
  /** A quoted and qualified table name. */
  table(name: string): string;
  /** The bind variable at this position, counted from 1. */
  placeholder(position: number): string;
  /**
   * A SELECT from `information_schema.columns` or the like: `table_name`, `column_name`, `data_type`,
   * `numeric_precision`, `numeric_scale`, and the booleans `is_required` and `is_referenced`.
   */
  catalog: string;
  /** The server's time in whole epoch milliseconds, if it has a clock of its own. */
  clock?: string;
  /** Whether a whole text matches a regular expression, which has no backslash or quote in it. */
  matches(text: string, pattern: string): string;
  /** CAST, or a form of it that gives null for text that it cannot read. */
  tryCast: string;
  /** Where a collation may call two different texts equal: an expression that differs whenever they do. */
  exactText?(text: string): string;
  /** Where IS NOT DISTINCT FROM can use neither a hash join nor an index: an equivalent that can, for whole keys. */
  sameKey?(left: string[], right: string[]): string;
  /** A hidden column that finds a row again within a transaction, more cheaply than its key does. */
  rowId?: string;
  /**
   * `merge` is one MERGE statement, and the others are several simpler ones. `update-insert` never deletes a row whose
   * key stays, for the sake of users' foreign keys and triggers. The other two need a function `HASH(a, b, ...)`.
   */
  upsert: "merge" | "delete-insert" | "update-insert";
  /** Whether INSERT OVERWRITE exists, and is part of the transaction. */
  insertOverwrite: boolean;
  /** Where DDL would end the transaction, a table's staging table is `permanent`, and empty between commits. */
  staging: "per-commit" | "permanent";
  /** Set if JSON is staged as text: the function that parses it. */
  parseJson?: string;
  /** How CREATE begins for a table that is disposable but must outlive the process. */
  createWorkTable: string;
  begin: string;
  /** Where DDL is transactional: what opens a transaction in which no other run's DDL can interfere. */
  beginDdl?: string;
  /** Creating a schema takes a privilege even if it exists, so `find`, which returns a row if it does, goes first. */
  schema?: { find: Statement; create: string };
  /** What must exist before the first table. Each can be run again. */
  setUp: string[];
  /** Where merging needs an index. `isDue` returns a row if the table has rows, lacks the index and may be given it. */
  keyIndex?(table: string, key: string[]): { isDue: Statement; create: string; drop: string };
  /** Whether ALTER TABLE ... RENAME TO needs the new name's schema. */
  renamesQualified?: boolean;
  /** Where each temporary table holds locks until the commit ends, even once dropped: a slower way that reuses a few. */
  reusedTables?: { create(table: string, select: string): string; drop(table: string): string };
  /** Gathers the planner's statistics for a table that was just filled. */
  analyze?(table: string): string;
  /** The statement that moves a table's file to the server, before the commit. */
  upload?(table: string, file: SpoolFile): string;
  /** Loads up to `filesPerCopy` of a table's files into its staging table. `stage` and `columns` are quoted. */
  copy(stage: string, columns: string, files: [SpoolFile, ...SpoolFile[]], table: string): string;
  filesPerCopy: number;
}

export interface Outcome {
  rows: Json[][];
  /** Rows inserted, changed or loaded. */
  affected: number;
}

export interface Session {
  /** Set if temporary tables outlast a transaction: the same object for as long as they do. */
  connection?: object;
  run(statement: Statement): Promise<Outcome>;
}

/** `read-first` reads, and a write is likely to follow. `stage` and `keep-up` write while the source is being read. */
export type Purpose = "read" | "read-first" | "write" | "stage" | "keep-up";

export interface Driver {
  /**
   * Lends a connection to `work` alone. Reading must create nothing, not even the database.
   * A connection that has failed is replaced for the next caller.
   * `stage` fills a temporary table for a load, so work on one of the same `loads` had best get that connection too.
   */
  withSession<Result>(purpose: Purpose, work: (session: Session) => Promise<Result>, loads?: string[]): Promise<Result>;
  /** Runs the dialect's `upload`, beside whatever session is in use, unless that has been done. */
  upload?(table: string, file: SpoolFile): Promise<void>;
  /** For a database whose files are ours to keep: removes from them whatever was deleted. */
  scrub?(): Promise<void>;
  isMissingTable(error: unknown): boolean;
  check(): Promise<void>;
  /** Runs one statement of the user's, refusing any that writes. */
  query(sql: string): Promise<QueryResult>;
  close(): Promise<void>;
}

export function quoteIdentifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}
