import { type Column, type Layout, spoolColumns, type TableTarget, workPrefix } from "connector/core";
import type { Dialect } from "./dialect.js";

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

/** SQL for each column to be written, by the column's name. */
export type Values = Record<string, string>;

/** What a commit writes on its rows. The time and the job are SQL literals. */
export interface Stamp {
  generation: number;
  job: string;
  now: string;
}

/** The fragments of SQL that all statements about one table share. */
export class TableSql {
  readonly layout: Layout;
  readonly live: string;
  readonly stage: string;
  readonly stageName: string;
  /** The staging table's rows, with the types that they will have in the table. */
  readonly staged: string;
  readonly columns: Column[];
  readonly stageColumns: Column[];
  /** The columns that make two rows the same row. None in an appending table. */
  readonly identity: string[];
  readonly byRecordHash: boolean;

  constructor(
    readonly dialect: Dialect,
    readonly target: TableTarget,
  ) {
    const { layout } = target;
    this.layout = layout;
    this.live = dialect.table(target.name);
    this.stageName = `${workPrefix(target.name)}stage`;
    this.stage = dialect.staging === "permanent" ? dialect.table(this.stageName) : this.name(this.stageName);
    this.byRecordHash = layout.write === "merge" && layout.key.length === 0;
    const keyed = layout.write !== "append" && !this.byRecordHash;
    const own = [
      ...(keyed ? [KEY_HASH] : []),
      ...(this.byRecordHash ? [RECORD_HASH] : []),
      ...(layout.write === "historical" ? [RECORD_HASH, ...VALIDITY] : []),
    ];
    this.columns = [...layout.columns, ...ON_EVERY_TABLE, ...own];
    const spooled = [...layout.columns, ...spoolColumns];
    const isParsed = ({ type }: Column): boolean => dialect.parseJson !== undefined && type === "json";
    this.stageColumns = spooled.map((column) => (isParsed(column) ? { ...column, type: "string" } : column));
    const typed = spooled.map((column) => {
      const name = this.name(column.name);
      return isParsed(column) ? `${dialect.parseJson}(${name}) AS ${name}` : name;
    });
    this.staged = dialect.parseJson ? `(SELECT ${typed.join(", ")} FROM ${this.stage})` : this.stage;
    this.identity = (keyed ? [...layout.key, KEY_HASH] : this.byRecordHash ? [RECORD_HASH] : []).map(
      ({ name }) => name,
    );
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

  /** Only where DDL is part of the transaction. */
  temporaryTable(table: string, select: string): string[] {
    return [
      `CREATE TEMPORARY TABLE ${table} AS ${select}`,
      ...(this.dialect.analyze ? [this.dialect.analyze(table)] : []),
    ];
  }

  time(epochMilliseconds: number): string {
    return `CAST('${new Date(epochMilliseconds).toISOString()}' AS ${this.dialect.types.timestamp})`;
  }

  /** Plain `=` where one side is known to hold no null, because that lets the database skip more data. */
  sameIdentity(left: string, right: string, mayBeNull = true): string {
    const keyOf = (alias: string): string[] => this.identity.map((column) => this.list([column], alias));
    if (this.dialect.sameKey) return this.dialect.sameKey(keyOf(left), keyOf(right));
    return this.identity
      .map((column) => {
        const [a, b] = [`${left}.${this.name(column)}`, `${right}.${this.name(column)}`];
        const nullable = column === KEY_HASH.name || (mayBeNull && !this.byRecordHash);
        return `${a} ${nullable ? "IS NOT DISTINCT FROM" : "="} ${b}`;
      })
      .join(" AND ");
  }

  /** ORDER BY terms that put a key's winning row first or, reversed, last. */
  winnerFirst(reversed = false): string {
    const terms = [
      ...this.layout.order,
      { name: "_extracted_at", descending: true },
      { name: "_seq", descending: true },
    ];
    return terms
      .map(
        ({ name, descending }) =>
          `${this.name(name)} ${descending === reversed ? "ASC" : "DESC"} NULLS ${reversed ? "FIRST" : "LAST"}`,
      )
      .join(", ");
  }

  /** Whether the stored row `t` comes before the staged row `s` in that order. `onTie` decides between equals. */
  storedWins(onTie: string): string {
    const cases = this.layout.order.map(({ name, descending }) => {
      const [stored, staged] = [`t.${this.name(name)}`, `s.${this.name(name)}`];
      const better = `${stored} ${descending ? ">" : "<"} ${staged}`;
      return `WHEN ${stored} IS DISTINCT FROM ${staged} THEN COALESCE(${better}, ${staged} IS NULL) `;
    });
    const tie = `COALESCE(${onTie}, FALSE)`;
    return cases.length === 0 ? tie : `CASE ${cases.join("")}ELSE ${tie} END`;
  }

  /** A new row, from the staged row `s`. */
  stagedValues({ generation, job, now }: Stamp): Values {
    const staged = new Set(this.stageColumns.map(({ name }) => name));
    const copied = Object.entries(this.copiedValues("s")).filter(([name]) => staged.has(name));
    return {
      ...Object.fromEntries(copied),
      _generation_id: `${generation}`,
      _first_generation_id: `${generation}`,
      _sync_id: job,
      _loaded_at: now,
      _first_loaded_at: now,
    };
  }

  /** Every column of the row `alias`, as it is. */
  copiedValues(alias: string): Values {
    return Object.fromEntries(this.columns.map(({ name }) => [name, `${alias}.${this.name(name)}`]));
  }

  /** Where a key came from: the row `alias` if it has a match, else what `values` says. */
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
