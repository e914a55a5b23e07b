import {
  ConfigError,
  type DestinationContext,
  describeError,
  failureKind,
  type QueryResult,
  type SpoolFile,
} from "connector/contracts";
import type { Driver, Purpose, Session, Statement, StatementResult } from "connector/warehouse";
import { Channel } from "./channel.js";
import { checkAccess } from "./check.js";
import type { SnowflakeSettings } from "./config.js";
import { BEGIN } from "./dialect.js";
import { hasCode, MISSING_OBJECT } from "./errors.js";
import { Login } from "./login.js";
import { assertReadOnly } from "./read-only.js";
import { affectedRows } from "./results.js";
import { Stage } from "./stage.js";
import { Uploads } from "./uploads.js";

const QUIET_WAIT = 15_000;

export class SnowflakeDriver implements Driver {
  /** Reads share the writer's login, because another may briefly miss a fresh commit. */
  readonly #channel: Channel;
  readonly #uploads: Uploads;

  constructor(
    private readonly settings: SnowflakeSettings,
    private readonly context: DestinationContext,
  ) {
    const logIn = (): Promise<Login> => Login.open(settings, context);
    this.#channel = new Channel(logIn);
    this.#uploads = new Uploads(new Stage(settings), new Channel(logIn));
  }

  withSession<Result>(_purpose: Purpose, work: (session: Session) => Promise<Result>): Promise<Result> {
    return this.#channel.use((execute) => {
      const copied: SpoolFile[] = [];
      const run = async (statement: Statement): Promise<StatementResult> => {
        const { sql, guard, files = [] } = statement;
        const notice = guard ? setTimeout(() => this.#announceWait(), QUIET_WAIT) : undefined;
        const result = await execute(statement, sql === BEGIN).finally(() => clearTimeout(notice));
        copied.push(...files);
        if (sql === "COMMIT") for (const each of copied) this.#uploads.loaded(each);
        return { rows: result.rows, affected: affectedRows(result) };
      };
      return work({ run });
    });
  }

  upload(table: string, file: SpoolFile): Promise<void> {
    return this.#uploads.put(table, file);
  }

  isMissingTable(error: unknown): boolean {
    return hasCode(error, MISSING_OBJECT);
  }

  check(): Promise<void> {
    return this.#channel.use((execute) => checkAccess(execute, this.settings));
  }

  async query(sql: string): Promise<QueryResult> {
    assertReadOnly(sql);
    return this.#channel.execute({ sql }, true).catch((error: unknown) => {
      throw failureKind(error) === "transient"
        ? error
        : new ConfigError(`The query failed: ${describeError(error)}`, { cause: error });
    });
  }

  async close(): Promise<void> {
    await Promise.all([this.#uploads.close(), this.#channel.close()]);
  }

  #announceWait(): void {
    this.context.log("Waiting for Snowflake, probably for another run's lock. A killed run's lock lasts five minutes");
  }
}
