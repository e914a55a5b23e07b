import type { QueryResult } from "connector/contracts";
import pLimit from "p-limit";
import { endedLogin } from "./errors.js";
import type { Login, Request } from "./login.js";

/** `withParameters` sets the session's parameters first, if nothing has yet. */
export type Execute = (request: Request, withParameters?: boolean) => Promise<QueryResult>;

/** Lends one login to one caller at a time, since a session has one transaction, and replaces it when it ends. */
export class Channel {
  readonly #inTurn = pLimit(1);
  #login?: Login;

  constructor(private readonly logIn: () => Promise<Login>) {}

  use<Result>(work: (execute: Execute) => Promise<Result>): Promise<Result> {
    return this.#inTurn(() => {
      let isFirst = true;
      return work(async (request, withParameters) => {
        // A new login would be outside the open transaction, so only a caller's first statement may log in.
        const mayReconnect = isFirst;
        isFirst = false;
        const execute = async (): Promise<QueryResult> => {
          if (mayReconnect && (!this.#login || this.#login.isOver)) this.#login = await this.logIn();
          if (!this.#login) throw new Error("Not logged in to Snowflake");
          if (withParameters) await this.#login.setParameters();
          return this.#login.execute(request);
        };
        return execute().catch((error: unknown) =>
          mayReconnect && endedLogin(error) ? execute() : Promise.reject(error),
        );
      });
    });
  }

  execute(request: Request, withParameters?: boolean): Promise<QueryResult> {
    return this.use((execute) => execute(request, withParameters));
  }

  close(): Promise<void> {
    return this.#inTurn(() => this.#login?.close());
  }
}
