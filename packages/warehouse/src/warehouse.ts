import type {
  Commit,
  Destination,
  DestinationTraits,
  Diff,
  DiffRequest,
  GenerationSummary,
  Json,
  Layout,
  Match,
  Measure,
  Part,
  Preview,
  PreviewRequest,
  QueryResult,
  RemovingStep,
  SpoolFile,
  StateRow,
  StoredTable,
  TableChange,
  TableTarget,
  Tally,
} from "connector/contracts";
import { ConnectorError } from "connector/contracts";
import { commitStatements } from "./commit-statements.js";
import { neededTables } from "./ddl.js";
import { type FullDialect, withDefaults } from "./defaults.js";
import type { Dialect } from "./dialect.js";
import type { Driver, Session, Statement } from "./driver.js";
import { matchingKeysQueries, searchQuery } from "./erase.js";
import { diffGenerations, summarizeGenerations } from "./generation-queries.js";
import { type Existing, type Inspection, inspectTables } from "./inspection.js";
import { measureQuery } from "./measure.js";
import { boundsQuery, partQuery } from "./parts.js";
import { previewStep } from "./preview.js";
import { loadName, stagedAhead, stageLast } from "./stage-ahead.js";
import { runCounted } from "./staging.js";
import { createStateTable, stateRowOf, statesQuery } from "./state-table.js";
import { TableSql } from "./table-sql.js";
import { createWaitingTable } from "./waiting.js";

type Ending = Map<string, Tally> | "conflict";

/** A destination made of a dialect and a driver. The guarantees are on the `Destination` interface. */
export class Warehouse implements Destination {
  readonly traits: DestinationTraits;
  private readonly dialect: FullDialect;
  /** What the first commit must create, as the last inspection found. */
  #setUp: string[] = [];

  constructor(
    dialect: Dialect,
    private readonly driver: Driver,
  ) {
    this.dialect = withDefaults(dialect);
    this.traits = this.dialect.traits;
  }

  check(): Promise<void> {
    return this.driver.check();
  }

  inspect(tables: string[], mayWriteNext = false): Promise<Map<string, StoredTable>> {
    if (tables.length === 0) return Promise.resolve(new Map());
    return this.driver.withSession(mayWriteNext ? "read-first" : "read", async (session) => {
      const inspect = (existing: Existing): Promise<Inspection> =>
        inspectTables(session, this.dialect, tables, existing);
      try {
        const found = await inspect({ stateTable: true, tables });
        this.#setUp = [];
        return found.tables;
      } catch (error) {
        if (!this.driver.isMissingTable(error)) throw error;
      }
      const { tables: listed, hasStateTable } = await inspect({ stateTable: false, tables: [] });
      this.#setUp = hasStateTable ? [] : await this.#planSetUp(session);
      const present = tables.filter((table) => listed.get(table)?.tables.has(table));
      if (!hasStateTable && present.length === 0) return listed;
      return (await inspect({ stateTable: hasStateTable, tables: present })).tables;
    });
  }

  async prepare(table: TableTarget, tempTable?: string): Promise<void> {
    for (const { name, columns, statements } of neededTables(this.#sql(table), tempTable)) {
      await this.driver.withSession("write", (session) => this.#define(session, statements));
      table.tables.set(
        name,
        new Map([...(table.tables.get(name) ?? []), ...columns.map((column) => [column.name, column.type] as const)]),
      );
    }
  }

  async prepareWaiting(table: TableTarget, waitingTable: string): Promise<void> {
    if (table.tables.has(waitingTable)) return;
    const create = createWaitingTable(this.#sql(table), waitingTable);
    await this.driver.withSession("write", (session) => this.#define(session, [create]));
    table.tables.set(waitingTable, new Map(table.tables.get(table.name)));
  }

  async states(): Promise<Map<string, StateRow>> {
    if (this.#setUp.length > 0) return new Map();
    const rows = (await this.#ifTablesExist((session) => session.run({ sql: statesQuery(this.dialect) })))?.rows ?? [];
    return new Map(rows.map(([table, ...values]) => [table as string, stateRowOf(values)]));
  }

  sendAhead(table: TableTarget, files: SpoolFile[]): Promise<void> {
    if (this.dialect.staging === "permanent") return this.upload(table.name, files);
    return this.driver.withSession("stage", (session) => stageLast(session, this.#sql(table), files), [
      loadName(files),
    ]);
  }

  async upload(table: string, files: SpoolFile[]): Promise<void> {
    for (const file of files) await this.driver.upload?.(table, file);
  }

  commit(commit: Commit): Promise<Ending> {
    const loads = loadsOf(commit);
    const work = async (session: Session): Promise<Ending> => {
      await this.#define(session, this.#setUp);
      this.#setUp = [];
      // A single statement needs no BEGIN and COMMIT, which saves two round trips.
      const isLone = commit.changes.length === 1 && commit.changes[0]?.steps.length === 0;
      if (isLone) return this.#apply(session, commit);
      for (const change of commit.changes) await this.#indexKeys(session, change);
      const ending = await inTransaction(session, this.dialect.begin, () => this.#apply(session, commit));
      if (ending !== "conflict") for (const { table } of loads) stagedAhead(session).delete(this.#sql(table).stageName);
      return ending;
    };
    return this.driver.withSession(
      commit.isBesideRead ? "keep-up" : "write",
      work,
      loads.map(({ files }) => loadName(files)),
    );
  }

  async #apply(session: Session, commit: Commit): Promise<Ending> {
    const tallies = new Map(
      commit.changes.map(({ table }) => [table.name, { removed: 0, restored: 0, lost: 0, isEmpty: false }]),
    );
    for (const statement of commitStatements(this.dialect, commit, stagedAhead(session))) {
      const { guard, tells } = statement;
      const { affected, rows } = await runCounted(session, statement);
      if (guard && affected !== 1) return "conflict";
      const tally = tells && tallies.get(tells.table);
      if (!tally) continue;
      if (tells.what === "empty") tally.isEmpty = affected === 1;
      else if (tells.what === "counts") [tally.lost, tally.removed] = rows[0] as [number, number];
      else tally[tells.what] += affected;
    }
    return tallies;
  }

  /** Waits until the table has rows, since filling an index row by row takes five times as long as building it. */
  async #indexKeys(session: Session, { table, steps }: TableChange): Promise<void> {
    const { identity } = this.#sql(table);
    for (const step of identity.length > 0 && !table.layout.isVerbatim ? steps : []) {
      if (step.kind !== "load" && step.kind !== "absorb" && step.kind !== "replace-range") continue;
      const index = this.dialect.keyIndex?.(step.kind === "load" ? step.into : table.name, identity);
      if (index && (await session.run(index.isDue)).rows.length > 0) await this.#define(session, [index.create]);
    }
  }

  explain(commit: Commit, tempTable?: string): string[] {
    const uploads = loadsOf(commit).flatMap(({ table, files }) =>
      files.flatMap((file) => this.dialect.upload?.(table.name, file) ?? []),
    );
    return [
      ...this.#setUp,
      ...commit.changes
        .flatMap(({ table }) => neededTables(this.#sql(table), tempTable))
        .flatMap(({ statements }) => statements),
      ...uploads,
      this.dialect.begin,
      ...[...commitStatements(this.dialect, commit)].map(({ sql }) => sql),
      "COMMIT",
    ];
  }

  dropTempTable(name: string): Promise<void> {
    return this.driver.withSession("write", (session) =>
      this.#define(session, [`DROP TABLE IF EXISTS ${this.dialect.table(name)}`]),
    );
  }

  renameTable(from: string, to: string, layout: Layout): Promise<void> {
    const { dialect } = this;
    const sql = this.#sql({ name: from, layout, tables: new Map(), hasRows: false, referenced: [] });
    const index = sql.identity.length > 0 ? dialect.keyIndex?.(from, sql.identity) : undefined;
    const statements = [
      ...(index ? [index.drop] : []),
      ...(dialect.staging === "permanent" ? [`DROP TABLE IF EXISTS ${sql.stage}`] : []),
      dialect.renameTable(sql.live, to),
    ];
    return this.driver.withSession("write", (session) => this.#define(session, statements));
  }

  async scrub(tables: string[]): Promise<void> {
    const { analyze, table } = this.dialect;
    // A planner's statistics quote values.
    for (const sql of analyze ? tables.map((name) => analyze(table(name))) : [])
      await this.driver.withSession("write", (session) => session.run({ sql }));
    await this.driver.scrub?.();
  }

  async countRows(table: string): Promise<number> {
    const { rows } = await this.driver.withSession("read", (session) =>
      session.run({ sql: `SELECT COUNT(*) FROM ${this.dialect.table(table)}` }),
    );
    return rows[0]?.[0] as number;
  }

  measure(table: TableTarget, step: RemovingStep): Promise<Measure | undefined> {
    const { sql, read } = measureQuery(this.#sql(table), step);
    return this.#ifTablesExist(async (session) => read((await session.run({ sql })).rows[0] ?? []));
  }

  preview(table: TableTarget, step: RemovingStep, request: PreviewRequest): Promise<Preview | undefined> {
    return this.#ifTablesExist((session) => previewStep(session, this.#sql(table), step, request));
  }

  async search(
    table: string,
    sought: Match,
    onValue: (text: string, rows: number) => void,
    limit?: number,
  ): Promise<void> {
    await this.#stream(searchQuery(this.dialect, table, sought, limit), (rows) => {
      for (const [text, count] of rows) onValue(text as string, count as number);
    });
  }

  matchingKeys(table: TableTarget, matches: Match[]): Promise<Json[][]> {
    return this.driver.withSession("read", async (session) => {
      const keys: Json[][][] = [];
      for (const query of matchingKeysQueries(this.#sql(table), matches)) keys.push((await session.run(query)).rows);
      return keys.flat();
    });
  }

  async parts(table: string, rows: number, after?: string): Promise<Part[]> {
    const sql = boundsQuery(this.dialect, table, rows, after);
    const bounds = (await this.driver.withSession("read", (session) => session.run({ sql }))).rows.flat() as string[];
    return [after, ...bounds].map((start, index) => ({ after: start, upTo: bounds[index] }));
  }

  readPart(...[table, request, onRows]: Parameters<Destination["readPart"]>): Promise<void> {
    return this.#stream({ sql: partQuery(this.dialect, table, request) }, (rows) =>
      onRows(rows.map(([row]) => row as string)),
    );
  }

  generations(table: TableTarget, sums: string[]): Promise<GenerationSummary[]> {
    return this.driver.withSession("read", (session) => summarizeGenerations(session, this.#sql(table), sums));
  }

  diff(table: TableTarget, request: DiffRequest): Promise<Diff> {
    return this.driver.withSession("read", (session) => diffGenerations(session, this.#sql(table), request));
  }

  query(sql: string): Promise<QueryResult> {
    return this.driver.query(sql);
  }

  close(): Promise<void> {
    return this.driver.close();
  }

  #sql(table: TableTarget): TableSql {
    return new TableSql(this.dialect, table);
  }

  #ifTablesExist<Result>(read: (session: Session) => Promise<Result>): Promise<Result | undefined> {
    return this.driver.withSession("read", (session) =>
      read(session).catch((error: unknown) => (this.driver.isMissingTable(error) ? undefined : Promise.reject(error))),
    );
  }

  /** Fails, for a retry, if a table is gone: another run has dropped it since it was listed. */
  async #stream(statement: Statement, onRows: (rows: Json[][]) => void): Promise<void> {
    let hasBegun = false;
    const isRead = await this.#ifTablesExist(async (session) => {
      // A driver may try its work again, which would tell rows twice.
      if (hasBegun) return false;
      hasBegun = true;
      onRows((await session.run({ ...statement, onRows })).rows);
      return true;
    });
    if (!isRead) throw new ConnectorError("transient", "a read of the destination was interrupted");
  }

  /** The state table is made last, so that a run that finds it can rely on the rest. */
  async #planSetUp(session: Session): Promise<string[]> {
    const { schema, setUp } = this.dialect;
    const lacksSchema = schema && (await session.run(schema.find)).rows.length === 0;
    return [...(lacksSchema ? [schema.create] : []), ...setUp, createStateTable(this.dialect)];
  }

  async #define(session: Session, statements: string[]): Promise<void> {
    const { beginDdl } = this.dialect;
    const runAll = async (): Promise<Ending> => {
      for (const sql of statements) await session.run({ sql });
      return new Map();
    };
    if (statements.length > 0) await (beginDdl ? inTransaction(session, beginDdl, runAll) : runAll());
  }
}

function loadsOf({ changes }: Commit): { table: TableTarget; files: SpoolFile[] }[] {
  return changes.flatMap(({ table, steps }) =>
    steps.flatMap((step) => (step.kind === "load" ? { table, files: step.load.files } : [])),
  );
}

async function inTransaction(session: Session, begin: string, work: () => Promise<Ending>): Promise<Ending> {
  try {
    await session.run({ sql: begin });
    const ending = await work();
    await session.run({ sql: ending === "conflict" ? "ROLLBACK" : "COMMIT" });
    return ending;
  } catch (error) {
    // If this fails too the connection is lost, and its transaction with it.
    await session.run({ sql: "ROLLBACK" }).catch(() => {});
    throw error;
  }
}
