import { CLOCK_TOLERANCE, type Column, type ColumnType } from "connector/contracts";
import { isoTime, LEAST_EPOCH_MILLISECONDS, ZONE_LEAD } from "connector/time";
import type { TableSql } from "./table-sql.js";

// These match only text that every database can cast, since in Postgres a cast that fails ends the commit.
const LEAP_DAY = "[12][0-9](0[48]|[2468][048]|[13579][26])-02-29|2000-02-29";
const MONTH_AND_DAY = "(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31";
const CLOCK = "([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?";
const OFFSET = "Z|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?";
const TIME_TEXT = `([12][0-9]{3}-(${MONTH_AND_DAY})|${LEAP_DAY})([T ]${CLOCK}(${OFFSET})?)?`;
const NUMBER_TEXT = "-?[0-9]{1,29}([.][0-9]{1,9})?";

interface Term {
  of(alias: string): string;
  descending: boolean;
}

/**
 * Which of two versions of a record wins: the first in the user's order or, with none, the one with the higher
 * cursor; and then the later extraction. A version that the order cannot place supersedes all that were read before it.
 */
export class VersionOrder {
  /** The columns that the order reads. */
  readonly columns: string[];
  readonly #terms: Term[];
  readonly #isUsers: boolean;
  /** Anything later lies in the future. */
  readonly #horizon: number;

  constructor(
    private readonly sql: TableSql,
    now: number,
  ) {
    const { order, cursor } = sql.layout;
    this.#horizon = now + CLOCK_TOLERANCE;
    this.#isUsers = order.length > 0;
    const byCursor = cursor && !this.#isUsers && !sql.byRecordHash ? [cursor] : [];
    this.columns = [...order, ...byCursor].map(({ name }) => name);
    this.#terms = [
      ...order.flatMap((column) => this.#values(column).map((of) => ({ of, descending: column.descending }))),
      ...byCursor.flatMap((column) => this.#cursorValues(column).map((of) => ({ of, descending: true }))),
    ];
  }

  /** Whether only the extraction decides. */
  get isEmpty(): boolean {
    return this.#terms.length === 0;
  }

  /** Whether the order cannot place a staged row: a delete that carries only its key, or an unusable cursor. */
  isUnplaced(alias: string): string {
    if (this.isEmpty) return "FALSE";
    if (!this.#isUsers) return `(${this.#terms.map(({ of }) => `${of(alias)} IS NULL`).join(" AND ")})`;
    const lacksValue = this.columns.map((column) => `${this.sql.list([column], alias)} IS NULL`).join(" OR ");
    return `(${alias}._deleted IS NOT NULL AND (${lacksValue}))`;
  }

  /**
   * The staged `rows` with their era, `_work_era`: how many of their key's rows, up to this one, the order cannot place.
   * A later era wins over an earlier one, and the order decides within an era.
   */
  withEras(rows: string): string {
    const soFar = `PARTITION BY ${this.sql.list(this.sql.identity)} ORDER BY _extracted_at, _seq ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW`;
    const era = this.isEmpty ? "0" : `SUM(CASE WHEN ${this.isUnplaced("e")} THEN 1 ELSE 0 END) OVER (${soFar})`;
    return `(SELECT e.*, ${era} AS _work_era FROM ${rows} e)`;
  }

  /** ORDER BY terms, for rows `alias` that have their era, that put a key's winner first or, reversed, last. */
  winnerFirst(alias: string, reversed = false): string {
    const latest = (column: string): Term => ({ of: () => `${alias}.${column}`, descending: true });
    return [latest("_work_era"), ...this.#terms, latest("_extracted_at"), latest("_seq")]
      .map(
        ({ of, descending }) =>
          `${of(alias)} ${descending === reversed ? "ASC" : "DESC"} NULLS ${reversed ? "FIRST" : "LAST"}`,
      )
      .join(", ");
  }

  /**
   * Whether the order puts the stored row `t` before the incoming row `s`, and `onTie` between equals. It does not
   * apply where `s` `supersedes` what came before, and a cursor does not where `t` `isReread`.
   */
  storedWins({ supersedes, isReread, onTie }: { supersedes: string; isReread: string; onTie: string }): string {
    if (this.isEmpty) return onTie;
    const cases = this.#terms.map(({ of, descending }) => {
      const better = `${of("t")} ${descending ? ">" : "<"} ${of("s")}`;
      return this.#isUsers
        ? `WHEN ${of("t")} IS DISTINCT FROM ${of("s")} THEN COALESCE(${better}, ${of("s")} IS NULL)`
        : `WHEN ${of("t")} <> ${of("s")} THEN ${better}`;
    });
    const isSetAside = this.#isUsers ? supersedes : `${supersedes} OR ${isReread}`;
    return `CASE WHEN ${isSetAside} THEN ${onTie} ${cases.join(" ")} ELSE ${onTie} END`;
  }

  /** Whether a stored time is after the extraction of `s`, and not in the future. */
  isLater(stored = "t._extracted_at"): string {
    return `COALESCE(${stored} > s._extracted_at AND ${stored} <= ${this.sql.time(this.#horizon)}, FALSE)`;
  }

  /** Text is compared as the time or the number that it holds, before it is compared as text. */
  #values({ name, type }: Column): Term["of"][] {
    const { dialect } = this.sql;
    const plain: Term["of"] = (alias) => this.sql.list([name], alias);
    const readAs =
      (pattern: string, held: ColumnType): Term["of"] =>
      (alias) => {
        const text = `CASE WHEN ${dialect.matches(plain(alias), pattern)} THEN ${plain(alias)} END`;
        return dialect.sortKey(dialect.tryCast(text, held), held);
      };
    if (type !== "string") return [(alias) => dialect.sortKey(plain(alias), type)];
    return [readAs(TIME_TEXT, "timestamp"), readAs(NUMBER_TEXT, "decimal"), plain];
  }

  /** Null where the value is neither a number nor a time that has passed. */
  #cursorValues(cursor: Column): Term["of"][] {
    const { sql } = this;
    const { cast, sortKey } = sql.dialect;
    const [value, number] = this.#values(cursor) as [Term["of"], Term["of"]];
    const onlyIf =
      (counts: (value: string) => string): Term["of"] =>
      (alias) =>
        `CASE WHEN ${counts(value(alias))} THEN ${value(alias)} END`;
    const hasPassed = onlyIf((time) => `${time} <= ${sortKey(sql.time(this.#horizon), "timestamp")}`);
    switch (cursor.type) {
      case "boolean":
      case "json":
        return [];
      case "string":
        return [hasPassed, number];
      case "timestamp":
        return [hasPassed];
      case "date":
      case "local_timestamp": {
        const local = isoTime(this.#horizon + ZONE_LEAD).slice(0, 19);
        return [onlyIf((time) => `${time} <= ${sortKey(cast(`'${local}'`, "local_timestamp"), "local_timestamp")}`)];
      }
      default: {
        const bounds = [Math.ceil(this.#horizon / 1000), LEAST_EPOCH_MILLISECONDS, this.#horizon];
        const [seconds, least, milliseconds] = bounds.map((bound) => sortKey(`${bound}`, cursor.type));
        const isPast = (epoch: string): string =>
          `${epoch} <= ${seconds} OR ${epoch} BETWEEN ${least} AND ${milliseconds}`;
        return [sql.layout.cursorIsTime ? onlyIf(isPast) : value];
      }
    }
  }
}
