import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { ConfigError, type Json, type QueryResult } from "connector/contracts";
import {
  type Driver,
  type Purpose,
  quoteIdentifier,
  type Session,
  type Statement,
  type StatementResult,
} from "connector/warehouse";
import pg from "pg";
import { from as copyFrom } from "pg-copy-streams";
import { checkAccess } from "./check.js";
import { configure } from "./configure.js";
import { ServerEncoding } from "./encoding.js";
import { classify, PostgresError } from "./errors.js";
import { Pool } from "./pool.js";
import { Reservations } from "./reservations.js";

export class PostgresDriver implements Driver {
  readonly encoding = new ServerEncoding();
  readonly #pool: Pool;
  /** For each connection that is configured, whether it is direct. */
  readonly #isDirect = new WeakMap<pg.PoolClient, boolean>();
  readonly #reservations = new Reservations();

  constructor(
    url: string,
    private readonly schema: string,
    private readonly lockTimeout: number,
  ) {
    this.#pool = new Pool(url);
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
        // The role's time limit is lifted for loads only.
        await client.query(
          `BEGIN READ ONLY; SET LOCAL search_path = ${quoteIdentifier(this.schema)}, public; SET LOCAL statement_timeout TO DEFAULT`,
        );
        // The extended protocol takes one statement only, so none can follow a COMMIT.
        const request = { text: sql, rowMode: "array" as const, queryMode: "extended" };
        const { fields, rows } = await client.query<Json[]>(request);
        await client.query("ROLLBACK");
        return { columns: fields.map(({ name }) => name), rows };
      } catch (error) {
        if (!(error instanceof pg.DatabaseError)) return rethrow(error);
        throw new ConfigError(`The query failed: ${error.message}`, { cause: error });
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
      if (!this.#isDirect.has(client)) await this.#setUp(client).catch(rethrow);
      const result = await work(client);
      failed = false;
      return result;
    } finally {
      if (reserveFor && !failed && this.#isDirect.get(client)) this.#reservations.keep(client, reserveFor);
      else client.release(failed);
    }
  }

  async #setUp(client: pg.PoolClient): Promise<void> {
    const { isDirect, encoding } = await configure(client, this.lockTimeout);
    await this.encoding.learn(client, encoding);
    this.#isDirect.set(client, isDirect);
  }
}

async function run(
  client: pg.PoolClient,
  { sql, parameters, files: [file] = [], onRows }: Statement,
): Promise<StatementResult> {
  if (file) {
    const copy = client.query(copyFrom(sql));
    await pipeline(createReadStream(file.path, { highWaterMark: 2 ** 20 }), copy);
    return { rows: [], affected: copy.rowCount };
  }
  const request = { text: sql, values: parameters, rowMode: "array" as const };
  if (onRows) {
    await streamRows(client, request, onRows);
    return { rows: [], affected: 0 };
  }
  const { rows = [], rowCount } = await client.query<Json[]>(request);
  return { rows, affected: rowCount ?? 0 };
}

/** The socket is not read while `onRows` runs, which is what holds the server back. */
function streamRows(
  client: pg.PoolClient,
  request: pg.QueryArrayConfig,
  onRows: (rows: Json[][]) => void,
): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const query = client.query(new pg.Query<Json[]>(request)).on("end", resolve).on("error", reject);
    let failed = false;
    query.on("row", (row) => {
      try {
        if (!failed) onRows([row]);
      } catch (error) {
        failed = true;
        reject(error);
      }
    });
  });
}

function rethrow(error: unknown): never {
  throw classify(error);
}
