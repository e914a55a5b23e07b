import type { Step } from "connector/contracts";
import type { Statement } from "./driver.js";
import type { CommitStatement } from "./state-table.js";
import { type Stamp, type TableSql, type Values, withoutOrigin } from "./table-sql.js";
import { VersionOrder } from "./version-order.js";

export type LoadStep = Extract<Step, { kind: "load" }>;

/** Merges the staging table into `into`, leaving one row for each key. Running it again changes no data. */
export function mergeStatements(sql: TableSql, step: LoadStep, stamp: Stamp): (Statement | string)[] {
  const merge = new Merge(sql, step, stamp);
  return sql.dialect.upsert === "merge" ? merge.asOneStatement() : merge.inSteps();
}

/** The statement that counts, among some rows, the records that lost and the rows that are deleted. */
export function tallyStatement(sql: TableSql, rows: string, isLost: string, isRemoved: string): CommitStatement {
  const counts = [isLost, isRemoved].map((test) => `COUNT(CASE WHEN ${test} THEN 1 END)`);
  return { sql: `SELECT ${counts.join(", ")} FROM ${rows}`, tells: { table: sql.target.name, what: "counts" } };
}

/** In its statements, `t` is the stored row and `s` the best staged row of the same key. */
class Merge {
  readonly #order: VersionOrder;
  readonly #table: string;
  readonly #storedWins: string;
  readonly #isLost: string;
  readonly #isOlder: string;
  readonly #needsTally: boolean;
  /** Whether deletes mark their rows. A temp table's go, and its swap marks them. */
  readonly #marks: boolean;

  constructor(
    private readonly sql: TableSql,
    private readonly step: LoadStep,
    private readonly stamp: Stamp,
  ) {
    const order = new VersionOrder(sql, stamp.now);
    this.#order = order;
    this.#table = sql.dialect.table(step.into);
    this.#isOlder = sql.olderThan(stamp.generation, "t");
    // A record that a Retain reads replaces the earlier generation's row, even if that has a higher cursor.
    const rules = { supersedes: sql.orMarked(`s._work_era > 0 OR ${order.isUnplaced("s")}`), isReread: this.#isOlder };
    this.#storedWins = order.storedWins({ ...rules, onTie: order.isLater() });
    this.#isLost = order.storedWins({ ...rules, onTie: "FALSE" });
    this.#needsTally = !order.isEmpty || step.load.hasDeletes;
    this.#marks = sql.layout.marksDeletes === true && step.into === sql.target.name && step.load.hasDeletes;
  }

  /** The assignments of a delete that marks, whose row has the alias `by`. */
  #marking(by: string): string {
    return `${this.sql.marking(this.stamp.now)}, _sync_id = ${this.stamp.job}, _extracted_at = ${by}._extracted_at`;
  }

  asOneStatement(): (Statement | string)[] {
    const { sql, stamp, step } = this;
    const values = sql.stagedValues(stamp);
    const staged = this.#winners(`(SELECT x.*, ${this.#rank()} FROM ${this.#order.withEras(sql.staged)} x)`);
    const sameKey = sql.sameIdentity("t", "s", step.load.hasNullKeys);
    const isDeleted = sql.living(`NOT ${this.#storedWins} AND s._deleted IS NOT NULL`);
    const wins = `NOT ${this.#storedWins}${this.#marks ? " AND s._deleted IS NULL" : ""}`;
    const sighting = `_generation_id = ${stamp.generation}, _extracted_at = s._extracted_at`;
    const merge = [
      `MERGE INTO ${this.#table} t USING ${staged} s ON ${sameKey}`,
      `WHEN MATCHED AND ${isDeleted} THEN ${this.#marks ? `UPDATE SET ${this.#marking("s")}` : "DELETE"}`,
      `WHEN MATCHED AND ${wins} AND NOT ${sql.isUnchanged()} THEN UPDATE SET ${sql.assignments(withoutOrigin(values))}`,
      `WHEN MATCHED AND ${wins}${step.notesSightings ? "" : ` AND ${this.#isOlder}`} THEN UPDATE SET ${sighting}`,
      `WHEN MATCHED AND ${sql.living(this.#isOlder)} THEN UPDATE SET _generation_id = ${stamp.generation}`,
      `WHEN NOT MATCHED AND s._deleted IS NULL THEN INSERT (${sql.list(Object.keys(values))}) VALUES (${Object.values(values).join(", ")})`,
    ].join("\n");
    const matches = `${staged} s JOIN ${this.#table} t ON ${sameKey}`;
    return [...(this.#needsTally ? [tallyStatement(sql, matches, this.#isLost, isDeleted)] : []), merge];
  }

  /** Finds the repeated keys and the stored matches first, in tables of few columns, so whole rows move only once. */
  inSteps(): (Statement | string)[] {
    const { sql, stamp, step } = this;
    const table = this.#table;
    const [repeats, matches] = [sql.name(`${sql.stageName}_repeats`), sql.name(`${sql.stageName}_matches`)];
    const updates = sql.dialect.upsert === "update-insert";
    const staged = this.#winners(
      "(SELECT x.*, COALESCE(r._work_rank, 1) AS _work_rank, COALESCE(r._work_era, 0) AS _work_era " +
        `FROM ${sql.staged} x LEFT JOIN ${repeats} r ON r._seq = x._seq)`,
      // CASE hides the test from Postgres's planner, which would expect few rows and nest loops.
      "CASE WHEN _work_rank = 1 THEN TRUE ELSE FALSE END",
    );
    const { rowId } = sql.dialect;
    // The row id is out of reach if the table has a column of the same name.
    const [address, sameRow] =
      rowId && !sql.target.tables.get(step.into)?.has(rowId)
        ? [`t.${rowId} AS _work_row`, `t.${rowId} = m._work_row`]
        : [sql.list(sql.identity, "s"), sql.sameIdentity("t", "m", step.load.hasNullKeys)];
    const carried = updates ? [] : sql.unwritten(step.into);
    const deleted = this.#marks ? "CASE WHEN t._deleted_at IS NULL THEN 'deleted' ELSE 'stale' END" : "'deleted'";
    const fate =
      `CASE WHEN ${this.#storedWins} THEN CASE WHEN ${this.#isLost} THEN 'lost' ELSE 'stale' END ` +
      `WHEN s._deleted IS NOT NULL THEN ${deleted} WHEN ${sql.isUnchanged()} THEN 'same' ELSE 'changed' END`;
    const values = sql.stagedValues(stamp);
    const isSeen = `m._work_fate = 'same'`;
    const isRestamped = sql.living(`m._work_fate IN ('same', 'lost', 'stale') AND ${this.#isOlder}`);

    const remove = (fate: string): string =>
      sql.dialect.deleteUsing(table, `${matches} m`, `m._work_fate ${fate} AND ${sameRow}`);
    const mark = `UPDATE ${sql.dialect.target(table)} SET ${this.#marking("m")} FROM ${matches} m WHERE m._work_fate = 'deleted' AND ${sameRow}`;
    const replace = updates
      ? [
          this.#marks ? mark : remove("= 'deleted'"),
          `UPDATE ${sql.dialect.target(table)} SET ${sql.assignments(withoutOrigin(values))} FROM ${matches} m JOIN ${staged} s ON s._seq = m._seq ` +
            `WHERE m._work_fate = 'changed' AND ${sameRow}`,
        ]
      : this.#marks
        ? [mark, remove("= 'changed'")]
        : [remove("IN ('deleted', 'changed')")];
    const insert = (inserted: Values, fate: string): string =>
      sql.insert(
        table,
        inserted,
        `${staged} s LEFT JOIN ${matches} m ON m._seq = s._seq WHERE ${fate} AND s._deleted IS NULL`,
      );
    const successor = {
      ...sql.inheritOrigin(values, "m", "m._seq IS NOT NULL"),
      ...Object.fromEntries(carried.map((column) => [column, `m.${sql.name(column)}`])),
    };
    const [isNew, isChanged] = ["m._seq IS NULL", "m._work_fate = 'changed'"];
    // A new row leaves the carried columns to their defaults.
    const inserts =
      updates || carried.length > 0
        ? [...(updates ? [] : [insert(successor, isChanged)]), insert(values, isNew)]
        : [insert(successor, `(${isNew} OR ${isChanged})`)];
    return [
      ...sql.temporaryTable(repeats, this.#repeats()),
      ...sql.temporaryTable(
        matches,
        `SELECT s._seq, s._extracted_at, ${address}, ${sql.list(["_first_generation_id", "_first_loaded_at", ...carried], "t")}, ` +
          `${fate} AS _work_fate FROM ${staged} s JOIN ${table} t ON ${sql.sameIdentity("t", "s", step.load.hasNullKeys)}`,
      ),
      ...(this.#needsTally ? [tallyStatement(sql, matches, "_work_fate = 'lost'", "_work_fate = 'deleted'")] : []),
      `UPDATE ${sql.dialect.target(table)} SET _generation_id = ${stamp.generation}, _extracted_at = CASE WHEN ${isSeen} THEN m._extracted_at ELSE t._extracted_at END ` +
        `FROM ${matches} m WHERE (${isRestamped}${step.notesSightings ? ` OR ${isSeen}` : ""}) AND ${sameRow}`,
      ...replace,
      ...inserts,
      sql.dropTemporaryTable(repeats),
      sql.dropTemporaryTable(matches),
    ];
  }

  /** The rank and era (see `VersionOrder.withEras`) of each staged row whose identity another has too. */
  #repeats(): string {
    const { sql } = this;
    const narrow = sql.list([...new Set([...sql.identity, ...this.#order.columns])]);
    const counted = `SELECT ${narrow}, _extracted_at, _deleted, _seq, COUNT(*) OVER (PARTITION BY ${sql.list(sql.identity)}) AS _work_count FROM ${sql.staged} x`;
    const repeated = `(SELECT * FROM (${counted}) counted WHERE _work_count > 1)`;
    return `SELECT _seq, _work_era, ${this.#rank()} FROM ${this.#order.withEras(repeated)} x`;
  }

  /** Numbers the rows `x` of one identity: the best first or, if they are identical records, as they came. */
  #rank(): string {
    const { sql } = this;
    const order = sql.byRecordHash ? "_seq" : this.#order.winnerFirst("x");
    return `ROW_NUMBER() OVER (PARTITION BY ${sql.list(sql.identity)} ORDER BY ${order}) AS _work_rank`;
  }

  /** Each key's best row among the `ranked`. Identical records all stay, told apart by their rank. */
  #winners(ranked: string, isBest = "_work_rank = 1"): string {
    const { sql } = this;
    if (!sql.byRecordHash) return `(SELECT * FROM ${ranked} ranked WHERE ${isBest})`;
    const others = sql.list(sql.stagedNames.filter((column) => column !== "_record_hash"));
    return `(SELECT ${others}, _record_hash || '-' || CAST(_work_rank AS VARCHAR) AS _record_hash FROM ${ranked} ranked)`;
  }
}
