import type { Column, ColumnType, DestinationTraits, SpoolFile } from "connector/contracts";
import type { Statement } from "./driver.js";

/**
 * How one database spells SQL. Only `types` and `catalog` are required: give the rest where the database differs from
 * the default. An argument called `name` is plain text, and other text is SQL, already quoted.
 */
export interface Dialect extends Partial<StandardSql>, OptionalSql {
  /** The column type that holds every value of each of our types exactly. */
  types: Record<ColumnType, string>;
  /**
   * A SELECT with a row for each column in the schema: `table_name`, `column_name`, `data_type`, `numeric_precision`,
   * `numeric_scale`, `is_required` (it refuses null and has no default) and `is_referenced` (by a foreign key).
   * The last two count if they cast to the text `true`.
   */
  catalog: string;
  /** What the database can store, and how large a commit suits it. */
  traits?: Partial<DestinationTraits>;
}

/** The members that have a default. */
export interface StandardSql {
  /** Our type for a column of `catalog`, if it changes no value of that type. Default: the reverse of `types`. */
  typeOf(dataType: string, precision: number, scale: number): ColumnType | undefined;
  /** Quotes a column's or table's name. Default: double quotes. */
  identifier(name: string): string;
  /** Our name for one in `catalog`, or undefined if `identifier` cannot spell it. Default: the same name. */
  nameOf(catalogName: string): string | undefined;
  /** Quotes a table's name, with its schema. Default: `identifier`. */
  table(name: string): string;
  /** The bind variable at this position, counted from 1. Default: `?`. */
  placeholder(position: number): string;

  /** Reads text as a value of a type. Default: CAST. */
  cast(text: string, type: ColumnType): string;
  /** The same, for text from a record, which looks like such a value or is null. Default: `cast`. */
  tryCast(text: string, type: ColumnType): string;
  /** Whether a whole text matches a regular expression, which has no backslash or quote. Default: REGEXP_LIKE. */
  matches(text: string, pattern: string): string;
  /** An expression that differs whenever two texts do, whatever their collation. Default: the text. */
  exactText(text: string): string;
  /** An expression that sorts as the value should, for a number that is stored as text, say. Default: the value. */
  sortKey(value: string, type: ColumnType): string;
  /** The least, the greatest or the exact sum of a column. Default: the SQL function of that name. */
  aggregate(kind: "MIN" | "MAX" | "SUM", column: string, type: ColumnType): string;

  /** Opens a commit's transaction. Default: BEGIN. */
  begin: string;
  /** The table of an UPDATE or DELETE, under the alias `t`. Default: no AS between them. */
  target(table: string): string;
  /** Deletes the rows `t` that join a row of `using`, which has an alias of its own. Default: DELETE ... USING. */
  deleteUsing(table: string, using: string, where: string): string;
  /** Default: ALTER TABLE ... ADD COLUMN IF NOT EXISTS. */
  addColumn(table: string, definition: string): string;
  /** Default: ALTER TABLE ... RENAME TO, with no schema before the new name. */
  renameTable(table: string, name: string): string;
  /** How CREATE begins for a table of ours that can be made again, but outlives the process. Default: CREATE TABLE. */
  createWorkTable: string;
  /** The constraint on the state table's `table_name`. Default: PRIMARY KEY. */
  stateKey: string;
  /**
   * Inserts a row into the state table, unless one has its `table_name`. `bind` turns a value into a bind variable, and
   * is called in the order of the text. Default: INSERT ... ON CONFLICT DO NOTHING.
   */
  insertState(table: string, row: { table_name: string }, bind: (value: string) => string): string;
  /** Statements to run before the first table is made. Each must be safe to repeat. Default: none. */
  setUp: string[];

  /**
   * Loads files into the staging table of the table `name`. `Session.run` gets this statement with its `files`.
   * Default: an INSERT of one row, which the driver runs for each row of `readSpool(file)`.
   */
  copy(stage: string, columns: Column[], files: [SpoolFile, ...SpoolFile[]], name: string): string;
  /** How many files one `copy` takes. Default: 1. */
  filesPerCopy: number;
  /**
   * `per-commit`, the default, stages rows in a temporary table. Where CREATE TABLE ends a transaction, use
   * `permanent`, with `upsert: "merge"` and `insertOverwrite`, which need no temporary tables.
   */
  staging: "per-commit" | "permanent";
  /**
   * How changed rows are written. `update-insert`, the default, never deletes a row whose key stays, which users'
   * foreign keys and triggers rely on. `delete-insert` is faster in a column store, and `merge` is one MERGE
   * statement. Those two need a function `HASH(a, b, ...)`.
   */
  upsert: "update-insert" | "delete-insert" | "merge";
}

/** The members whose work is left out if the dialect lacks them. */
export interface OptionalSql {
  /** The server's time in whole epoch milliseconds, against which this machine's clock is checked. */
  clock?: string;
  /** `create` makes the schema. It needs a privilege even if that exists, so it runs only if `find` returns no row. */
  schema?: { find: Statement; create: string };
  /** Opens a transaction for CREATE, ALTER and DROP, in which no other run's can interfere. */
  beginDdl?: string;
  /** If JSON must be staged as text: the function that parses it. */
  parseJson?: string;
  /**
   * Needed to `connector copy` from this database: a value of any type but `string` and `boolean` as text, exactly
   * and as a spool file spells it.
   */
  asText?(value: string, type: ColumnType): string;
  /** What `Driver.upload` runs for a file of the table `name`. Shown by `--dry-run`. */
  upload?(name: string, file: SpoolFile): string;
  /**
   * Needed if `catalog` reports foreign keys: a statement that fails if a row `t` that is about to be deleted has, in
   * the columns that one foreign key refers to, the values of an incoming row.
   */
  refuseCascade?(swap: { table: string; isDeleted: string; incoming: string; columns: string[] }): string;

  /** For speed: INSERT OVERWRITE exists, and is part of the transaction. */
  insertOverwrite?: boolean;
  /** For speed: a hidden column that finds a row again within a transaction. */
  rowId?: string;
  /** For speed: compares two whole keys, where IS NOT DISTINCT FROM can use neither a hash join nor an index. */
  sameKey?(left: string[], right: string[]): string;
  /** For speed: an index on a table's key. `isDue` returns a row if the table has rows, lacks it and may be given it. */
  keyIndex?(name: string, key: string[]): { isDue: Statement; create: string; drop: string };
  /** For speed: an index on a temporary table, where NOT EXISTS would otherwise read it once for each row. */
  temporaryIndex?(table: string, columns: string): string;
  /** For speed: gathers the planner's statistics for a temporary table that was just filled. */
  analyze?(table: string): string;
  /** Replaces CREATE and DROP of temporary tables in a commit of many tables, which would run out of locks. */
  reusedTables?: { create(table: string, select: string): string; drop(table: string): string };
}
