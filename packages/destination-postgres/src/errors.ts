import { ConnectorError, describeError, type FailureKind } from "connector/contracts";
import { WOULD_CASCADE } from "./refuse-cascade.js";
import { tlsRemedy } from "./tls.js";

// By SQLSTATE, or the start of one. The first match counts.
const KINDS: [RegExp, FailureKind][] = [
  // Lost connections, deadlocks, lack of resources, shutdowns, lock timeouts and I/O.
  [/^(08|40|53|57|58|55P03|25P03)/, "transient"],
  // Another run dropped a temp table, and rereading the state will tell why.
  [/^42P01/, "transient"],
  // Logins, a missing database or schema, privileges, and a read-only server.
  [/^(28|3D|3F|42501|25006)/, "config"],
  [new RegExp(WOULD_CASCADE), "needs-person"],
];
const UNTRANSLATABLE = "22P05";
const WRONG_SETTINGS = /SSL|certificate|password must be|ENOTFOUND/i;

type DriverError = { severity?: string; code?: string; routine?: string };

export class PostgresError extends ConnectorError {
  /** Undefined unless the server answered. */
  readonly sqlState?: string;
  /** The server's function that raised it, which unlike the message is the same in every language. */
  readonly routine?: string;

  constructor(kind: FailureKind, message: string, cause: unknown) {
    super(kind, message, { cause });
    const { severity, code, routine } = cause as DriverError;
    if (severity) [this.sqlState, this.routine] = [code, routine];
  }
}

export function classify(error: unknown): ConnectorError {
  if (error instanceof ConnectorError) return error;
  const reason = describeError(error);
  const { severity, code = "" } = error as DriverError;
  if (!severity) {
    const remedy = tlsRemedy(code, reason);
    if (remedy) return new PostgresError("config", `Cannot reach Postgres: ${reason}. ${remedy}`, error);
    return new PostgresError(
      WRONG_SETTINGS.test(reason) ? "config" : "transient",
      `Cannot reach Postgres: ${reason}`,
      error,
    );
  }
  // Values, states and column names are made to fit the encoding, so the fault is in a schema's or a table's name.
  if (code === UNTRANSLATABLE)
    return new PostgresError(
      "config",
      `Postgres: ${reason}. Choose a schema, and for each stream a target_table, that this encoding can spell`,
      error,
    );
  const kind = KINDS.find(([states]) => states.test(code))?.[1] ?? "fatal";
  return new PostgresError(kind, `Postgres: ${reason}`, error);
}
