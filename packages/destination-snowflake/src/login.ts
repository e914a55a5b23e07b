import { setTimeout as sleep } from "node:timers/promises";
import type { DestinationContext, Json, QueryResult } from "connector/contracts";
import { formatDuration } from "connector/time";
import type { Connection, RowStatement } from "snowflake-sdk";
import type { SnowflakeSettings } from "./config.js";
import { credentials } from "./credentials.js";
import { classify, endedLogin, SnowflakeError } from "./errors.js";
import { FETCHED_AS_TEXT, toResult } from "./results.js";
import { loadSdk } from "./sdk.js";

const LOGIN_TIMEOUT = 30_000;
const LOGOUT_TIMEOUT = 5000;
// A dead client's lock lasts five minutes, so the wait for one must be longer.
const SESSION_PARAMETERS = "ALTER SESSION SET LOCK_TIMEOUT = 600 TIMEZONE = 'UTC' AUTOCOMMIT = TRUE";

export interface Request {
  sql: string;
  parameters?: string[];
  /** The folder of a PUT's file. */
  cwd?: string;
  /** Gets the rows as they arrive, and the result then has none. */
  onRows?(rows: Json[][]): void;
}

/** One session with Snowflake, in which everything has a deadline. The driver's own retries have none. */
export class Login {
  #isOver = false;
  #hasParameters = false;

  static async open(settings: SnowflakeSettings, context: DestinationContext): Promise<Login> {
    const { account, username, role, warehouse, database, schema, access_url } = settings;
    const options = {
      ...{ account, username, role, warehouse, database, schema },
      ...credentials(settings, context.directory),
      accessUrl: access_url?.replace(/\/+$/, ""),
      application: "connector",
      queryTag: settings.query_tag,
      representNullAsStringNull: false,
    };
    const sdk = await loadSdk();
    try {
      const login = new Login(sdk.createConnection(options), settings);
      const timeout = Math.min(LOGIN_TIMEOUT, settings.statement_timeout);
      await login.#within<void>(timeout, (resolve, reject) => {
        login.connection.connect((error) => (error ? reject(error) : resolve()));
      });
      return login;
    } catch (error) {
      throw classify(error);
    }
  }

  private constructor(
    private readonly connection: Connection,
    private readonly settings: SnowflakeSettings,
  ) {}

  get isOver(): boolean {
    return this.#isOver;
  }

  /** Session parameters are set when first needed, which saves a statement in a sync with nothing to load. */
  async setParameters(): Promise<void> {
    if (!this.#hasParameters) await this.execute({ sql: SESSION_PARAMETERS });
    this.#hasParameters = true;
  }

  async execute({ sql, parameters, cwd, onRows }: Request): Promise<QueryResult> {
    if (this.#isOver) throw new SnowflakeError("transient", "The connection to Snowflake was lost");
    try {
      return await this.#within(this.settings.statement_timeout, (resolve, reject) =>
        this.connection.execute({
          sqlText: sql,
          binds: parameters,
          cwd,
          rowMode: "array",
          fetchAsString: [...FETCHED_AS_TEXT],
          streamResult: onRows !== undefined,
          complete(error, statement, rows = []) {
            if (error) reject(error);
            else if (onRows) streamRows(statement, onRows).then(resolve, reject);
            else resolve(toResult(statement.getColumns() ?? [], rows));
          },
        }),
      );
    } catch (cause) {
      const error = classify(cause);
      // Unless Snowflake itself refused the statement, it may still be running, or its transaction open.
      if (endedLogin(error) || !(cause as { sqlState?: string }).sqlState) await this.close();
      throw error;
    }
  }

  /** Ending the session rolls back its transaction, and makes whatever the driver still resends fail. */
  async close(running?: RowStatement): Promise<void> {
    if (this.#isOver) return;
    this.#isOver = true;
    const logOut = async (): Promise<void> => {
      if (running) await new Promise((resolve) => running.cancel(resolve));
      await new Promise((resolve) => this.connection.destroy(resolve));
    };
    await Promise.race([logOut(), sleep(LOGOUT_TIMEOUT, undefined, { ref: false })]);
  }

  async #within<Result>(
    timeout: number,
    start: (resolve: (result: Result) => void, reject: (error: unknown) => void) => unknown,
  ): Promise<Result> {
    const late = Symbol();
    let timer: NodeJS.Timeout | undefined;
    let running: unknown;
    const result = await new Promise<Result | typeof late>((resolve, reject) => {
      timer = setTimeout(resolve, timeout, late);
      running = start(resolve, reject);
    }).finally(() => clearTimeout(timer));
    if (result !== late) return result;
    await this.close(running as RowStatement | undefined);
    const { access_url, account } = this.settings;
    const advice = running ? "If the statement needs longer, raise statement_timeout" : "Check account and the network";
    throw new SnowflakeError(
      "transient",
      `Snowflake (${access_url ?? account}) gave no answer within ${formatDuration(timeout)}. ${advice}`,
    );
  }
}

async function streamRows(statement: RowStatement, onRows: (rows: Json[][]) => void): Promise<QueryResult> {
  const columns = statement.getColumns() ?? [];
  for await (const row of statement.streamRows()) onRows(toResult(columns, [row]).rows);
  return toResult(columns, []);
}
