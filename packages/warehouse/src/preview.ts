import type { Json, Preview, PreviewRequest, RemovingStep, Row } from "connector/contracts";
import type { Session } from "./driver.js";
import type { TableSql } from "./table-sql.js";
import { incomingOf, isComparable, type Replacement, reachOf, takenRows } from "./taken-rows.js";

// An example of a changed row has two values for each, and a query's columns are limited.
const MOST_CHANGED_COLUMNS = 500;

const noRows = (): Preview["added"] => ({ count: 0, examples: [] });
const noChanges = (): Preview["changed"] => ({ count: 0, columns: {}, examples: [] });

const rowOf = (columns: string[], values: Json[]): Row =>
  Object.fromEntries(columns.map((column, index) => [column, values[index] ?? null]));

export function previewStep(
  session: Session,
  sql: TableSql,
  step: RemovingStep,
  request: PreviewRequest,
): Promise<Preview> {
  return new Previewer(session, sql, step, request).preview();
}

/** In its queries, `t` is a live row and `s` one of the temp table. */
class Previewer {
  readonly #data: string[];
  readonly #key: string[];
  readonly #blank: string[];
  readonly #isNewer: string;
  #pending = 0;

  constructor(
    private readonly session: Session,
    private readonly sql: TableSql,
    private readonly step: RemovingStep,
    private readonly request: PreviewRequest,
  ) {
    this.#data = sql.layout.columns.map(({ name }) => name);
    this.#key = sql.layout.key.map(({ name }) => name);
    this.#blank = step.kind === "swap" ? step.blank : [];
    this.#isNewer = `COALESCE(t._extracted_at > ${sql.time(request.readAt)}, FALSE)`;
  }

  async preview(): Promise<Preview> {
    const { sql, step } = this;
    const changes = !("from" in step)
      ? { added: noRows(), removed: await this.#removed(takenRows(sql, step)), changed: noChanges() }
      : isComparable(sql, step)
        ? await this.#byKey(step)
        : await this.#byContent(step);
    return { ...changes, pending: this.#pending };
  }

  async #byKey(step: Replacement): Promise<Omit<Preview, "pending">> {
    const { sql } = this;
    const incoming = `(SELECT * FROM ${incomingOf(sql, step)})`;
    // A backfill also brings records whose stored version lies outside its range.
    const stored = `${sql.live} t WHERE ${step.kind === "swap" ? reachOf(sql, step) : sql.living("TRUE")}`;
    return {
      added: await this.#list(sql.absentFrom(incoming, "s", stored), "s", this.#data),
      removed: await this.#removed(takenRows(sql, step)),
      changed: await this.#changed(`${incoming} s JOIN (SELECT * FROM ${stored}) t ON ${sql.sameIdentity("t", "s")}`),
    };
  }

  /** Without a key that both sides have, an edited record is one row removed and another added. */
  async #byContent(step: Replacement): Promise<Omit<Preview, "pending">> {
    const { sql } = this;
    const [stored, incoming] = [takenRows(sql, step), `(SELECT * FROM ${incomingOf(sql, step)}) t`];
    const content = [...this.#data, "_extra"];
    const surplus = (rows: string, others: string): string =>
      sql.surplus(rows, others, [...content, "_extracted_at"], content);
    return {
      added: await this.#list(`${surplus(incoming, stored)} s`, "s", this.#data),
      removed: await this.#removed(`${surplus(stored, incoming)} t WHERE TRUE`),
      changed: noChanges(),
    };
  }

  async #removed(rows: string): Promise<Preview["removed"]> {
    const [count = 0, pending = 0] = await this.#count(rows, [`NOT ${this.#isNewer}`, this.#isNewer]);
    this.#pending += pending;
    const shown = this.#data.filter((column) => !this.#blank.includes(column));
    return this.#list(`${rows} AND NOT ${this.#isNewer}`, "t", shown, count);
  }

  async #list(rows: string, alias: string, columns: string[], known?: number): Promise<Preview["added"]> {
    const count = known ?? (await this.#count(rows, ["TRUE"]))[0] ?? 0;
    if (count === 0 || columns.length === 0) return { count, examples: [] };
    const ordered = [...new Set([...this.#key, ...columns])].filter((column) => columns.includes(column));
    const found = await this.#examples(this.sql.list(ordered, alias), rows, alias);
    return { count, examples: found.map((values) => rowOf(ordered, values)) };
  }

  async #changed(pairs: string): Promise<Preview["changed"]> {
    const { sql } = this;
    const [before, after] = [sql.content("t"), sql.content("s")];
    const emptied = this.#blank.filter((column) => !(column in after) && !column.startsWith("_"));
    const tests = new Map([
      ...Object.keys(before).map((column) => [column, `${before[column]} IS DISTINCT FROM ${after[column]}`] as const),
      ...emptied.map((column) => [column, `${sql.list([column], "t")} IS NOT NULL`] as const),
    ]);
    const differing = `${pairs} WHERE (${[...tests.values()].join(" OR ")})`;
    const isSettled = `NOT ${this.#isNewer}`;
    const each = [...tests.values()].map((test) => `${test} AND ${isSettled}`);
    const [count = 0, pending = 0, ...counts] = await this.#count(differing, [isSettled, this.#isNewer, ...each]);
    this.#pending += pending;
    const changing = [...tests.keys()]
      .map((column, index) => [column, counts[index] ?? 0] as const)
      .filter(([, rows]) => rows > 0);
    const shown = changing
      .flatMap(([column]) => (this.#blank.includes(column) ? [] : column))
      .slice(0, MOST_CHANGED_COLUMNS);
    const columns = Object.fromEntries(changing.toSorted((a, b) => b[1] - a[1]));
    if (shown.length === 0) return { count, columns, examples: [] };

    const key = this.#key.length > 0 ? this.#key : sql.identity;
    const sides = shown.flatMap((column) => [
      `CASE WHEN ${tests.get(column)} THEN 1 ELSE 0 END`,
      sql.list([column], "t"),
      sql.list([column], "s"),
    ]);
    const rows = `${pairs} WHERE ${isSettled} AND (${shown.map((column) => tests.get(column)).join(" OR ")})`;
    const examples = (await this.#examples([sql.list(key, "s"), ...sides].join(", "), rows, "s")).map((values) => {
      const side = (offset: number): Row =>
        Object.fromEntries(
          shown.flatMap((column, index) => {
            const at = key.length + 3 * index;
            return values[at] === 1 ? [[column, values[at + offset] ?? null]] : [];
          }),
        );
      return { key: rowOf(key, values), before: side(1), after: side(2) };
    });
    return { count, columns, examples };
  }

  async #count(rows: string, tests: string[]): Promise<number[]> {
    const counts = tests.map((test) => `COUNT(CASE WHEN ${test} THEN 1 END)`);
    return (await this.session.run({ sql: `SELECT ${counts.join(", ")} FROM ${rows}` })).rows[0] as number[];
  }

  async #examples(selected: string, rows: string, alias: string): Promise<Json[][]> {
    const { sql, request } = this;
    if (request.limit === 0) return [];
    const order = this.#key.length > 0 ? ` ORDER BY ${sql.list(this.#key, alias)}` : "";
    return (await this.session.run({ sql: `SELECT ${selected} FROM ${rows}${order} LIMIT ${request.limit}` })).rows;
  }
}
