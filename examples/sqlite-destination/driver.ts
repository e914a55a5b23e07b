import { accessSync, constants, existsSync } from "node:fs";
import { dirname } from "node:path";
import Database from "better-sqlite3";
import {
  type ColumnType,
  ConfigError,
  ConnectorError,
  type Driver,
  type QueryResult,
  readSpool,
  type Statement,
  type StatementResult,
} from "connector/warehouse";
import { dialect } from "./dialect.js";
import { addFunctions, fromStored } from "./values.js";

const typesByName = new Map(Object.entries(dialect.types).map(([type, name]) => [name, type as ColumnType]));

export function sqliteDriver(path: string): Driver {
  let queue: Promise<unknown> = Promise.resolve();

  /** One connection at a time, since waiting for SQLite's lock would block the very thread that holds it. */
  function use<Result>(access: "read" | "write", work: (database: Database.Database) => Result): Promise<Result> {
    const result = queue.then(async () => {
      const database = connect(path, access);
      try {
        return await work(database);
      } finally {
        database.close();
      }
    });
    queue = result.catch(() => {});
    return result;
  }

  return {
    withSession: async (purpose, work) =>
      use(purpose.startsWith("read") ? "read" : "write", (database) =>
        work({ run: async (statement) => run(database, statement) }),
      ),
    isMissingTable: (error) => error instanceof Error && error.message.startsWith("no such table"),
    async check() {
      try {
        accessSync(existsSync(path) ? path : dirname(path), constants.W_OK);
        await use("read", (database) => database.pragma("schema_version"));
      } catch (error) {
        throw new ConfigError(`Cannot use ${path}: ${(error as Error).message}`);
      }
    },
    query: (sql) =>
      use("read", (database) => {
        try {
          const prepared = database.prepare(sql);
          if (!prepared.readonly || !prepared.reader) throw new Error("only a query that reads is allowed");
          return select(prepared);
        } catch (error) {
          throw new ConfigError(`The query failed: ${(error as Error).message}`);
        }
      }),
    scrub: () =>
      use("write", (database) => {
        database.exec("VACUUM");
        if (database.pragma("wal_checkpoint(TRUNCATE)", { simple: true }))
          throw new ConnectorError("busy", `A program that is reading ${path} keeps deleted values in its log`);
      }),
    close: async () => {},
  };
}

function connect(path: string, access: "read" | "write"): Database.Database {
  // Reading must not create the file.
  const database = new Database(access === "read" && !existsSync(path) ? ":memory:" : path, { timeout: 30_000 });
  // With a write-ahead log, readers see the old rows until a commit ends. A user's foreign keys must not cascade.
  const forWriting = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = OFF";
  database.exec(access === "write" ? forWriting : "PRAGMA query_only = ON").defaultSafeIntegers();
  addFunctions(database);
  return database;
}

function run(database: Database.Database, { sql, parameters = [], files }: Statement): StatementResult {
  const prepared = database.prepare(sql);
  if (prepared.reader) return { rows: select(prepared, parameters).rows, affected: 0 };
  if (!files) return { rows: [], affected: prepared.run(parameters).changes };
  let affected = 0;
  for (const file of files) for (const row of readSpool(file)) affected += prepared.run(row).changes;
  return { rows: [], affected };
}

function select(prepared: Database.Statement, parameters: string[] = []): QueryResult {
  const columns = prepared.columns();
  const types = columns.map(({ type }) => typesByName.get(type?.toUpperCase() ?? ""));
  const rows = prepared.raw().all(parameters) as Parameters<typeof fromStored>[0][][];
  return {
    columns: columns.map(({ name }) => name),
    rows: rows.map((row) => row.map((value, index) => fromStored(value, types[index]))),
  };
}
