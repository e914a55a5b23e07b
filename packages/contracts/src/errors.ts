import { redact } from "./secrets.js";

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

export class ConnectorError extends Error {
  override name = "ConnectorError";

  constructor(
    readonly kind: FailureKind,
    message: string,
  ) {
    super(redact(message));
  }
}

export class ConfigError extends ConnectorError {
  override name = "ConfigError";

  constructor(message: string) {
    super("config", message);
  }
}

export function failureKind(error: unknown): FailureKind {
  if (error instanceof ConnectorError) return error.kind;
  // A mistake in code fails the same way each time. `fetch` reports network faults as a TypeError with a cause.
  const isBug = error instanceof ReferenceError || (error instanceof TypeError && !error.cause);
  return isBug ? "fatal" : "transient";
}

/** One line that is safe to print or store. */
export function describeError(error: unknown): string {
  // A refused connection to a name with several addresses has no message of its own.
  const cause: unknown = error instanceof AggregateError && !error.message ? error.errors[0] : error;
  return redact(cause instanceof Error ? cause.message : String(cause)).replace(/\s*\n\s*/g, " ");
}
