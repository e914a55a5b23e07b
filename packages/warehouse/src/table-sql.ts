import {
  type Column,
  DELETED_AT,
  identityColumns,
  type Layout,
  ownColumns,
  spoolColumns,
  type TableTarget,
  workPrefix,
} from "connector/contracts";
import type { FullDialect } from "./defaults.js";

/** SQL for each column to be written, by the column's name. */
export type Values = Record<string, string>;

/** What a commit writes on its rows. The job is an SQL literal, and the time is in epoch milliseconds. */
export interface Stamp {
  generation: number;
  job: string;
  now: number;
}

const ORIGIN = ["_first_generation_id", "_first_loaded_at"];

/** The values that replace those of a row whose key stays. */
export function withoutOrigin(values: Values): Values {
  return Object.fromEntries(Object.entries(values).filter(([column]) => !ORIGIN.includes(column)));
}

/** The fragments of SQL that all statements about one table share. */
export class TableSql {
  readonly layout: Layout;
  readonly live: string;
  readonly stage: string;
  readonly stageName: string;
  /** The staging table's rows, with the types that they will have in the table. */
  readonly staged: string;
  readonly stagedNames: string[];
  readonly columns: Column[];
  readonly stageColumns: Column[];
  /** The columns that make two rows the same row. None in an appending table. */
  readonly identity: string[];
  readonly byRecordHash: boolean;

  constructor(
    readonly dialect: FullDialect,
    readonly target: TableTarget,
    private readonly reusedTables?: FullDialect["reusedTables"],
  ) {
    const { layout } = target;
    this.layout = layout;
    this.live = dialect.table(target.name);
    this.stageName = `${workPrefix(target.name)}stage`;
    this.stage = dialect.staging === "permanent" ? dialect.table(this.stageName) : this.name(this.stageName);
    this.byRecordHash = layout.write === "merge" && layout.key.length === 0;
    this.columns = [...layout.columns, ...ownColumns(layout)];
    const spooled = layout.isVerbatim ? this.columns : [...layout.columns, ...spoolColumns];
    const isParsed = ({ type }: Column): boolean => dialect.parseJson !== undefined && type === "json";
    this.stageColumns = spooled.map((column) => (isParsed(column) ? { ...column, type: "string" } : column));
    const typed = spooled.map((column) => {
      const name = this.name(column.name);
      return isParsed(column) ? `${dialect.parseJson}(${name}) AS ${name}` : name;
    });
    const unmarked = layout.marksDeletes && !layout.isVerbatim ? [DELETED_AT] : [];
    const selected = [...typed, ...unmarked.map((column) => this.nullAs(column))];
    this.staged =
      dialect.parseJson || unmarked.length > 0 ? `(SELECT ${selected.join(", ")} FROM ${this.stage})` : this.stage;
    this.stagedNames = [...spooled, ...unmarked].map(({ name }) => name);
    this.identity = identityColumns(layout).map(({ name }) => name);
  }

  name(column: string): string {
    return this.dialect.identifier(column);
  }

  /** `alias.column` for each column, or the bare names. */
  list(columns: string[], alias?: string): string {
    return columns.map((column) => (alias ? `${alias}.${this.name(column)}` : this.name(column))).join(", ");
  }

  definitions(columns: Column[]): string {
    return columns.map(({ name, type }) => `${this.name(name)} ${this.dialect.types[type]}`).join(", ");
  }

  nullAs({ name, type }: Column): string {
    return `CAST(NULL AS ${this.dialect.types[type]}) AS ${this.name(name)}`;
  }

  /** Only for a database in which CREATE TABLE does not end the transaction. */
  temporaryTable(table: string, select: string): string[] {
    return [
      this.reusedTables?.create(table, select) ?? `CREATE TEMPORARY TABLE ${table} AS ${select}`,
      ...(this.dialect.analyze ? [this.dialect.analyze(table)] : []),
    ];
  }

  emptyTemporaryTable(table: string, columns: Column[]): string {
    if (!this.reusedTables) return `CREATE TEMPORARY TABLE ${table} (${this.definitions(columns)})`;
    const nulls = columns.map((column) => this.nullAs(column));
    return this.reusedTables.create(table, `SELECT ${nulls.join(", ")} WHERE FALSE`);
  }

  dropTemporaryTable(table: string): string {
    return this.reusedTables?.drop(table) ?? `DROP TABLE ${table}`;
  }

  time(epochMilliseconds: number): string {
    return this.dialect.cast(`'${new Date(epochMilliseconds).toISOString()}'`, "timestamp");
  }

  /** Plain `=` where one side is known to hold no null, because that lets the database skip more data. */
  sameIdentity(left: string, right: string, mayBeNull = true, identity = this.identity): string {
    const keyOf = (alias: string): string[] => identity.map((column) => this.list([column], alias));
    if (this.dialect.sameKey) return this.dialect.sameKey(keyOf(left), keyOf(right));
    return identity
      .map((column) => {
        const [a, b] = [`${left}.${this.name(column)}`, `${right}.${this.name(column)}`];
        const nullable = column === "_key_hash" || (mayBeNull && !this.byRecordHash);
        return `${a} ${nullable ? "IS NOT DISTINCT FROM" : "="} ${b}`;
      })
      .join(" AND ");
  }

  /** What the source said of a record, beside its key, as expressions on the row `alias`. */
  content(alias: string): Values {
    const { exactText } = this.dialect;
    const data = this.layout.columns.filter(({ name }) => !this.identity.includes(name));
    const own = ["_meta", "_extra", ...(this.layout.marksDeletes ? [DELETED_AT.name] : [])];
    return Object.fromEntries([
      ...data.map(({ name, type }) => {
        const column = this.list([name], alias);
        return [name, type === "string" ? exactText(column) : column];
      }),
      ...own.map((name) => [name, `${alias}.${name}`]),
    ]);
  }

  /** Whether the stored row `t` has the content of the row `s`. A row that another tool loaded never has. */
  isUnchanged(): string {
    const incoming = this.content("s");
    const equal = Object.entries(this.content("t")).map(
      ([name, stored]) => `${stored} IS NOT DISTINCT FROM ${incoming[name]}`,
    );
    return `(t._loaded_at IS NOT NULL AND ${equal.join(" AND ")})`;
  }

  /** A condition on the live rows `t`, narrowed to those that are not marked as deleted. */
  living(condition: string): string {
    return this.layout.marksDeletes ? `${condition} AND t._deleted_at IS NULL` : condition;
  }

  /** A condition on a stored row `t`, widened to those that are marked as deleted. */
  orMarked(condition: string): string {
    return this.layout.marksDeletes ? `${condition} OR t._deleted_at IS NOT NULL` : condition;
  }

  /** The assignments that mark a row as deleted. */
  marking(now: number): string {
    return `_deleted_at = ${this.time(now)}, _loaded_at = ${this.time(now)}`;
  }

  /** The columns that all of these tables have. */
  sharedColumns(...tables: string[]): string[] {
    const [first, ...others] = tables.map((table) => this.target.tables.get(table));
    return [...(first?.keys() ?? [])].filter((column) => others.every((catalog) => catalog?.has(column)));
  }

  /** The columns of a table that loads do not write: those that the source no longer sends, or never did. */
  unwritten(table: string): string[] {
    const written = new Set(this.columns.map(({ name }) => name));
    return [...(this.target.tables.get(table)?.keys() ?? [])].filter((column) => !written.has(column));
  }

  /** The rows `alias` of `table` whose key `other` lacks. Snowflake refuses many a correlated NOT EXISTS. */
  absentFrom(table: string, alias: string, other: string): string {
    const keys = `(SELECT ${this.list(this.identity)}, TRUE AS _work_matched FROM ${other})`;
    return `${table} ${alias} LEFT JOIN ${keys} o ON ${this.sameIdentity(alias, "o")} WHERE o._work_matched IS NULL`;
  }

  /**
   * The `columns` of the rows that are left when each of the `others` has cancelled one that equals it in `by`.
   * Both are FROM clauses with the alias `t`.
   */
  surplus(rows: string, others: string, columns: string[], by: string[]): string {
    const listed = this.list(columns, "t");
    const both = `SELECT ${listed}, 0 AS _work_side FROM ${rows} UNION ALL SELECT ${listed}, 1 FROM ${others}`;
    const equal = `PARTITION BY ${this.list(by)}`;
    // The others come first, and then the rows that they cancel.
    const rank = `ROW_NUMBER() OVER (${equal} ORDER BY _work_side DESC, _extracted_at NULLS FIRST)`;
    const counted = `SELECT u.*, ${rank} - 2 * SUM(_work_side) OVER (${equal}) AS _work_rank FROM (${both}) u`;
    return `(SELECT * FROM (${counted}) counted WHERE _work_side = 0 AND _work_rank > 0)`;
  }

  /** A new row, from the staged row `s`. */
  stagedValues({ generation, job, now }: Stamp): Values {
    const staged = new Set(this.stagedNames);
    const copied = Object.entries(this.copiedValues("s")).filter(([name]) => staged.has(name));
    return {
      ...Object.fromEntries(copied),
      _generation_id: `${generation}`,
      _first_generation_id: `${generation}`,
      _sync_id: job,
      ...this.loadedAt(now),
    };
  }

  loadedAt(now: number): Values {
    return { _loaded_at: this.time(now), _first_loaded_at: this.time(now) };
  }

  /** The columns of the row `alias`, as they are. */
  copiedValues(alias: string, columns = this.columns.map(({ name }) => name)): Values {
    return Object.fromEntries(columns.map((name) => [name, `${alias}.${this.name(name)}`]));
  }

  /** `values`, with the first generation and load time of the row `alias` where that is `matched`. */
  inheritOrigin(values: Values, alias: string, matched: string): Values {
    const inherit = (column: string): string =>
      `CASE WHEN ${matched} THEN ${alias}.${this.name(column)} ELSE ${values[column]} END`;
    return {
      ...values,
      _first_generation_id: inherit("_first_generation_id"),
      _first_loaded_at: inherit("_first_loaded_at"),
    };
  }

  insert(into: string, values: Values, from: string, verb = "INSERT INTO"): string {
    return `${verb} ${into} (${this.list(Object.keys(values))}) SELECT ${Object.values(values).join(", ")} FROM ${from}`;
  }

  assignments(values: Values): string {
    return Object.entries(values)
      .map(([column, value]) => `${this.name(column)} = ${value}`)
      .join(", ");
  }

  /** A null generation counts as the oldest. */
  olderThan(generation: number, alias?: string): string {
    return `COALESCE(${this.list(["_generation_id"], alias)}, -1) < ${generation}`;
  }
}
