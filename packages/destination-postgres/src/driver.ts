import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { ConfigError, type Json, type QueryResult } from "connector/core";
import {
  type Driver,
  type Outcome,
  type Purpose,
  quoteIdentifier,
  type Session,
  type Statement,
} from "connector/warehouse";
import pg from "pg";
import { from as copyFrom } from "pg-copy-streams";
import { checkAccess } from "./check.js";
import { configure } from "./configure.js";
import { classify, PostgresError } from "./errors.js";
import { Reservations } from "./reservations.js";
import { exactTypes } from "./results.js";

const CONNECT_TIMEOUT = 30_000;
const KEEP_ALIVE_AFTER = 60_000;
// Streams' own concurrency is the real limit. Waiting for a place would count against the timeout for connecting.
const MOST_CONNECTIONS = 100;

export class PostgresDriver implements Driver {
  readonly #pool: pg.Pool;
  /** For each connection that is configured, whether it is direct. */
  readonly #isDirect = new WeakMap<pg.PoolClient, boolean>();
  readonly #reservations = new Reservations();

  constructor(
    url: string,
    private readonly schema: string,
    private readonly lockTimeout: number,
  ) {
    this.#pool = new pg.Pool({
      connectionString: url,
      fallback_application_name: "connector",
      connectionTimeoutMillis: CONNECT_TIMEOUT,
      keepAlive: true,
      keepAliveInitialDelayMillis: KEEP_ALIVE_AFTER,
      max: MOST_CONNECTIONS,
      types: exactTypes,
    });
    // A lost connection fails its next statement or leaves the pool. Unheard, its event would end the process.
    this.#pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  }

  withSession<Result>(
    purpose: Purpose,
    work: (session: Session) => Promise<Result>,
    loads: string[] = [],
  ): Promise<Result> {
    const sessionOf = (client: pg.PoolClient): Session => ({
      // A pooler may give the next transaction to another process, with another run's temporary tables.
      connection: this.#isDirect.get(client) ? client : undefined,
      run: (statement) => run(client, statement).catch(rethrow),
    });
    return this.#withClient((client) => work(sessionOf(client)), loads, purpose === "stage" ? loads[0] : undefined);
  }

  isMissingTable(error: unknown): boolean {
    return error instanceof PostgresError && error.sqlState === "42P01";
  }

  check(): Promise<void> {
    return this.withSession("read", (session) => checkAccess(session, this.schema));
  }

  query(sql: string): Promise<QueryResult> {
    return this.#withClient(async (client) => {
      try {
        await client.query(`BEGIN READ ONLY; SET LOCAL search_path = ${quoteIdentifier(this.schema)}, public`);
        // The extended protocol takes one statement only, so none can follow a COMMIT.
        const request = { text: sql, rowMode: "array" as const, queryMode: "extended" };
        const { fields, rows } = await client.query<Json[]>(request);
        await client.query("ROLLBACK");
        return { columns: fields.map(({ name }) => name), rows };
      } catch (error) {
        if (!(error instanceof pg.DatabaseError)) return rethrow(error);
        throw new ConfigError(`The query failed: ${error.message}`);
      }
    });
  }

  close(): Promise<void> {
    this.#reservations.endAll();
    return this.#pool.end();
  }

  async #withClient<Result>(
    work: (client: pg.PoolClient) => Promise<Result>,
    loads: string[] = [],
    reserveFor?: string,
  ): Promise<Result> {
    const client = this.#reservations.claim(loads) ?? (await this.#pool.connect().catch(rethrow));
    let failed = true;
    try {
      if (!this.#isDirect.has(client))
        this.#isDirect.set(client, await configure(client, this.lockTimeout).catch(rethrow));
      const result = await work(client);
      failed = false;
      return result;
    } finally {
      if (reserveFor && !failed && this.#isDirect.get(client)) this.#reservations.keep(client, reserveFor);
      else client.release(failed);
    }
  }
}

async function run(client: pg.PoolClient, { sql, parameters, files: [file] = [] }: Statement): Promise<Outcome> {
  if (file) {
    const copy = client.query(copyFrom(sql));
    await pipeline(createReadStream(file.path, { highWaterMark: 2 ** 20 }), copy);
    return { rows: [], affected: copy.rowCount };
  }
  const { rows = [], rowCount } = await client.query<Json[]>({ text: sql, values: parameters, rowMode: "array" });
  return { rows, affected: rowCount ?? 0 };
}

function rethrow(error: unknown): never {
  throw classify(error);
}
