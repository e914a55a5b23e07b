import { recogniseAcrossCopies } from "./copies.js";
import { maskError } from "./mask-error.js";
import { redact } from "./secrets.js";
import { userLineOf } from "./user-code.js";

/**
 * What should happen after a failure. Any other error counts as `transient`, unless it is plainly a bug.
 *
 * - `transient`: retried, resuming from the last commit.
 * - `fatal`: trying again would not help.
 * - `config`: the user must change a setting or a credential.
 * - `unavailable`: the account lacks this stream, so it is skipped.
 * - `needs-person`: going on would remove data that nobody has agreed to lose.
 * - `busy`: another run holds what this one needs.
 */
export type FailureKind = "transient" | "fatal" | "config" | "unavailable" | "needs-person" | "busy";

/** Secrets are masked in its message, and in its `cause`. */
export class ConnectorError extends Error {
  static {
    recogniseAcrossCopies("ConnectorError", ConnectorError);
  }

  override name = "ConnectorError";

  constructor(
    readonly kind: FailureKind,
    message: string,
    options?: ErrorOptions,
  ) {
    super(redact(message), options);
    maskError(this, redact);
  }
}

export class ConfigError extends ConnectorError {
  static {
    recogniseAcrossCopies("ConfigError", ConfigError);
  }

  override name = "ConfigError";

  constructor(message: string, options?: ErrorOptions) {
    super("config", message, options);
  }
}

export function failureKind(error: unknown): FailureKind {
  if (error instanceof ConnectorError) return error.kind;
  // A mistake in code fails the same way each time. `fetch` reports network faults as a TypeError with a cause.
  const isBug = error instanceof ReferenceError || (error instanceof TypeError && !error.cause);
  return isBug ? "fatal" : "transient";
}

const BUGS = [TypeError, ReferenceError, RangeError, SyntaxError, URIError];

/** One line that is safe to print or store. For a bug in a user's code, it ends with the file and line. */
export function describeError(error: unknown, isBug = BUGS.some((type) => error instanceof type)): string {
  // A refused connection to a name with several addresses has no message of its own.
  const cause: unknown = error instanceof AggregateError && !error.message ? error.errors[0] : error;
  const message = cause instanceof Error ? cause.message : String(cause);
  const line = isBug && error instanceof Error && userLineOf(error);
  return redact(line ? `${message} (at ${line})` : message).replace(/\s*\n\s*/g, " ");
}
