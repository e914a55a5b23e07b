import { accessSync, constants, existsSync, realpathSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { basename, dirname, join } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import {
  ConfigError,
  ConnectorError,
  type DestinationContext,
  describeError,
  failureKind,
  type QueryResult,
} from "connector/contracts";
import type { Driver, Purpose, Session, Statement, StatementResult } from "connector/warehouse";
import { DatabaseFile, type FileOptions } from "./database-file.js";
import { rowConverter } from "./results.js";
import { rewriteFile } from "./rewrite-file.js";

// Each thread needs its own share of the memory.
const MOST_THREADS = 2;

export class DuckDbDriver implements Driver {
  readonly #file: DatabaseFile;
  #mebibytes = 192;

  constructor(
    path: string,
    private readonly options: FileOptions,
    private readonly context: DestinationContext,
  ) {
    const real = realPath(path);
    // DuckDB takes what follows for a URL's query, and puts its log somewhere else.
    if (real.includes("?")) throw new ConfigError(`DuckDB cannot use ${real}, which has a "?" in it. Set another path`);
    this.#file = DatabaseFile.at(real);
  }

  withSession<Result>(purpose: Purpose, work: (session: Session) => Promise<Result>): Promise<Result> {
    return this.#use(purpose, (connection) => work({ connection, run: (statement) => run(connection, statement) }));
  }

  isMissingTable(error: unknown): boolean {
    return /^Catalog Error: Table with name .* does not exist/.test(describeError(error));
  }

  async check(): Promise<void> {
    let nearest = this.#file.path;
    while (!existsSync(nearest)) nearest = dirname(nearest);
    try {
      accessSync(nearest, constants.W_OK);
    } catch {
      throw new ConfigError(`Cannot write to ${nearest}: change its permissions, or the destination's path`);
    }
    await this.#use("read", async () => {});
  }

  query(sql: string): Promise<QueryResult> {
    return this.#use("read", async (connection) => {
      const { StatementType } = await import("./node-api.js");
      try {
        // The file may be open for a sync of this process, and EXPLAIN ANALYZE runs its statement.
        await connection.run("BEGIN TRANSACTION READ ONLY");
        const statements = await connection.extractStatements(sql);
        if (statements.count !== 1) throw new Error("give exactly one statement");
        const prepared = await statements.prepare(0);
        try {
          if (![StatementType.SELECT, StatementType.EXPLAIN].includes(prepared.statementType))
            throw new Error("only a query that reads is allowed");
          const result = await prepared.runAndReadAll();
          await connection.run("ROLLBACK");
          return {
            columns: result.columnNames(),
            rows: (await rowConverter())(result.getRows(), result.columnTypes()),
          };
        } finally {
          prepared.destroySync();
        }
      } catch (error) {
        throw new ConfigError(
          `The query failed: ${describeError(error).replace(/^Failed to \w+ statements?: | LINE \d+: .*/g, "")}`,
          { cause: error },
        );
      }
    });
  }

  async scrub(): Promise<void> {
    const { path } = this.#file;
    if (!existsSync(path)) return;
    await this.#use("replace", (connection) => rewriteFile(connection, path)).catch((error: unknown) => {
      // DuckDB quotes the row that breaks a constraint.
      const reason = describeError(error).replace(/^(Constraint Error: [^"]*?)(?: because|").*/, "$1");
      throw new ConnectorError(
        failureKind(error) === "busy" ? "busy" : "fatal",
        `The rows are deleted, but their values may be left in the bytes of ${path}, which could not be rewritten: ${reason}`,
      );
    });
  }

  close(): Promise<void> {
    return this.#file.release();
  }

  #use<Result>(purpose: Purpose | "replace", work: (connection: DuckDBConnection) => Promise<Result>): Promise<Result> {
    const { options } = this;
    const memoryLimit = options.memoryLimit ?? `${this.#mebibytes}MiB`;
    const freeCores = availableParallelism() - (purpose === "stage" || purpose === "keep-up" ? 1 : 0);
    const threads = Math.max(1, Math.min(MOST_THREADS, freeCores));
    // Opening the file once for both saves a tenth of a short sync.
    const onlyReads = purpose === "read" || (purpose === "read-first" && !existsSync(this.#file.path));
    const access = onlyReads ? "read" : purpose === "replace" ? purpose : "write";
    return this.#file.use(access, { ...options, memoryLimit, threads }, this.context, work).catch((error: unknown) => {
      if (!/Out of Memory Error|failed to (pin|allocate) |could not allocate block/.test(describeError(error)))
        throw error;
      if (options.memoryLimit || this.#mebibytes * 2 ** 21 > totalmem() / 2) {
        throw new ConnectorError(
          "fatal",
          `DuckDB needs more than ${memoryLimit} of memory. Raise the destination's memory_limit`,
          { cause: error },
        );
      }
      // Very wide tables and very long values cannot spill to disk. The failed work was rolled back whole.
      this.#mebibytes *= 2;
      return this.#use(purpose, work);
    });
  }
}

async function run(connection: DuckDBConnection, { sql, parameters, onRows }: Statement): Promise<StatementResult> {
  const toRows = await rowConverter();
  if (!onRows) {
    const result = await connection.runAndReadAll(sql, parameters).catch(rethrow);
    return { rows: toRows(result.getRows(), result.columnTypes()), affected: result.rowsChanged };
  }
  const result = await connection.stream(sql, parameters).catch(rethrow);
  for (
    let chunk = await result.fetchChunk().catch(rethrow);
    chunk?.rowCount;
    chunk = await result.fetchChunk().catch(rethrow)
  ) {
    onRows(toRows(chunk.getRows(), result.columnTypes()));
    // Its memory would otherwise wait for the garbage collector, which does not know its size.
    chunk.reset();
  }
  return { rows: [], affected: 0 };
}

function rethrow(error: unknown): never {
  const reason = describeError(error).replace(/ LINE \d+: .*/, "");
  // There is no network and no other writer, so only a fault of the disk is worth another attempt.
  throw new ConnectorError(/^(IO|TransactionContext|FATAL) Error/.test(reason) ? "transient" : "fatal", reason, {
    cause: error,
  });
}

/** Follows links as far as the path exists. */
function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPath(dirname(path)), basename(path));
}
