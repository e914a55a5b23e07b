import type { Json, QueryResult, SpoolFile } from "connector/contracts";

export interface Statement {
  sql: string;
  /** The values of its bind variables, in order. */
  parameters?: string[];
  /** Set on the dialect's `copy`: the files whose rows it must load. */
  files?: SpoolFile[];
  /** Set on the statements that open a commit, which may wait for another run. Each must change exactly one row. */
  guard?: boolean;
  /** Set on a query whose result may not fit in memory. The driver may pass rows here, instead of returning them. */
  onRows?(rows: Json[][]): void;
}

export interface StatementResult {
  /** In the form of `QueryResult.rows`. A count must be a number. */
  rows: Json[][];
  /** How many rows were inserted, changed or loaded. */
  affected: number;
}

/** One connection, on which `Warehouse` begins and ends its own transactions. */
export interface Session {
  /** Throws a `ConnectorError` to say what should happen next. Any other error is retried. */
  run(statement: Statement): Promise<StatementResult>;
  /**
   * Set it if temporary tables outlast a transaction, to an object that stays the same for as long as they do.
   * Files are then staged while the source is still being read.
   */
  connection?: object;
}

/**
 * Why a session is wanted. Most drivers need only tell the two that read from the three that write.
 *
 * - `read`: it only reads.
 * - `read-first`: it only reads, and a write is likely to follow.
 * - `write`: it writes.
 * - `keep-up`: it writes while the source is being read.
 * - `stage`: it fills a temporary table for a later commit, while the source is being read.
 */
export type Purpose = "read" | "read-first" | "write" | "keep-up" | "stage";

/** How to reach one database. It connects when first used. */
export interface Driver {
  /**
   * Gives `work` a connection that nothing else uses until it ends. Reading must create nothing, not even the
   * database. A connection that has failed is not used again.
   *
   * `loads` names the loads that the work concerns. Giving one load the same connection each time saves staging its
   * files again.
   */
  withSession<Result>(purpose: Purpose, work: (session: Session) => Promise<Result>, loads?: string[]): Promise<Result>;
  /** Whether `Session.run` threw this because a table does not exist. */
  isMissingTable(error: unknown): boolean;
  /** For `connector check`: throws a `ConfigError` that names what would stop a load. */
  check(): Promise<void>;
  /** For `connector sql`: runs one statement, and throws a `ConfigError` if it is wrong or would write. */
  query(sql: string): Promise<QueryResult>;
  /** Ends whatever connections are open. */
  close(): Promise<void>;
  /** Sends a file to the server before its commit, beside the session in use. May be called twice for one file. */
  upload?(table: string, file: SpoolFile): Promise<void>;
  /** For a database in a local file: removes deleted values from the file's bytes. */
  scrub?(): Promise<void>;
}
