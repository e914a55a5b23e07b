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
import { classify, PostgresError } from "./errors.js";
import { exactTypes } from "./results.js";

const SETTINGS = {
  // A blocked compare-and-swap must see what it waited for, whatever the server's default is.
  default_transaction_isolation: "read committed",
  TimeZone: "UTC",
  DateStyle: "ISO, YMD",
  extra_float_digits: "3",
  // A machine that vanishes in mid-commit would otherwise keep its locks for hours.
  idle_in_transaction_session_timeout: "5min",
  // Each statement runs once, so compiling it or studying its tables closely costs more than it saves.
  jit: "off",
  default_statistics_target: "10",
  work_mem: "64MB",
  // Enough for the staging table of a usual commit.
  temp_buffers: "64MB",
};
const CONNECT_TIMEOUT = 30_000;
const KEEP_ALIVE_AFTER = 60_000;
// Any longer, and a firewall might have dropped the connection that a commit is about to use.
const LONGEST_RESERVATION = 30_000;
// Streams' own concurrency is the real limit. Waiting for a place would count against the timeout for connecting.
const MOST_CONNECTIONS = 100;

export class PostgresDriver implements Driver {
  readonly #pool: pg.Pool;
  readonly #settings: Record<string, string>;
  readonly #configured = new WeakSet<pg.PoolClient>();
  /** Connections kept out of the pool, by the load that they have begun to stage. */
  readonly #reserved = new Map<string, { client: pg.PoolClient; expiry: NodeJS.Timeout }>();

  constructor(
    url: string,
    private readonly schema: string,
    lockTimeout: number,
  ) {
    this.#settings = { ...SETTINGS, lock_timeout: `${Math.max(1, Math.round(lockTimeout))}` };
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
    return this.#withClient(
      (client) => work({ connection: client, run: (statement) => run(client, statement).catch(rethrow) }),
      this.#claim(loads.find((load) => this.#reserved.has(load))),
      purpose === "stage" ? loads[0] : undefined,
    );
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
    for (const load of this.#reserved.keys()) this.#claim(load)?.release(true);
    return this.#pool.end();
  }

  #reserve(client: pg.PoolClient, load: string): void {
    const expiry = setTimeout(() => this.#claim(load)?.release(true), LONGEST_RESERVATION);
    this.#reserved.set(load, { client, expiry });
  }

  #claim(load = ""): pg.PoolClient | undefined {
    const reserved = this.#reserved.get(load);
    this.#reserved.delete(load);
    clearTimeout(reserved?.expiry);
    return reserved?.client;
  }

  async #withClient<Result>(
    work: (client: pg.PoolClient) => Promise<Result>,
    claimed?: pg.PoolClient,
    reserveFor?: string,
  ): Promise<Result> {
    const client = claimed ?? (await this.#pool.connect().catch(rethrow));
    let failed = true;
    try {
      if (!this.#configured.has(client)) {
        const sql = "SELECT set_config(key, value, false) FROM json_each_text($1)";
        await client.query(sql, [JSON.stringify(this.#settings)]).catch(rethrow);
        this.#configured.add(client);
      }
      const result = await work(client);
      failed = false;
      return result;
    } finally {
      if (reserveFor && !failed) this.#reserve(client, reserveFor);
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
