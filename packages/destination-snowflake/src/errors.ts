import { ConnectorError, describeError, type FailureKind } from "connector/contracts";

export const MISSING_OBJECT = "002003";
export const NO_WAREHOUSE = "000606";
const LOGIN_ENDED = ["390104", "390111", "390112", "390114", "407002"];

// The first match counts. What is left is a statement that Snowflake will refuse again.
const KINDS: [RegExp, FailureKind][] = [
  // An internal error, a cancellation, a lock or statement timeout, and a staged file that a rival run removed.
  [/^(000603|000604|000625|000630|100112)$/, "transient"],
  // Another run created the same object or column at the same moment.
  [/^(002002|001430)$/, "transient"],
  // No warehouse, a missing object or privilege, no current database, an exhausted quota, a refused login or option.
  [/^(000606|002003|002043|003\d{3}|090073|09010[56]|39\d{4}|404\d{3})$/, "config"],
  // The driver's own, which are about the network, and those with no code.
  [/^(4\d{5}|\D.*|)$/, "transient"],
];

export class SnowflakeError extends ConnectorError {
  constructor(
    kind: FailureKind,
    message: string,
    readonly code = "",
    options?: ErrorOptions,
  ) {
    super(kind, message, options);
  }
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof SnowflakeError && codes.includes(error.code);
}

export function endedLogin(error: unknown): boolean {
  return hasCode(error, ...LOGIN_ENDED);
}

export function classify(error: unknown): ConnectorError {
  if (error instanceof ConnectorError) return error;
  const { code: given, response } = error as { code?: string | number; response?: { status?: number } };
  const code = String(given ?? "");
  const status = response?.status;
  if (status === 403 || status === 404) {
    return new SnowflakeError("config", `Snowflake answered HTTP ${status}. Check account and access_url`, code, {
      cause: error,
    });
  }
  const kind = LOGIN_ENDED.includes(code) ? "transient" : KINDS.find(([codes]) => codes.test(code))?.[1];
  return new SnowflakeError(kind ?? "fatal", `Snowflake: ${describeError(error)}${code && ` (${code})`}`, code, {
    cause: error,
  });
}
