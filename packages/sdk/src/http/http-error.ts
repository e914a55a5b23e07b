import { ConnectorError, excerpt, type FailureKind, recogniseAcrossCopies } from "connector/contracts";

const ADVICE: Record<number, string> = {
  202: "the answer is not ready",
  401: "the credentials were refused; check them in the configuration",
  403: "these credentials may not read this; check their permissions",
  429: "the rate limit or quota is used up",
};

const LONGEST_EXCERPT = 200;

export class HttpError extends ConnectorError {
  static {
    recogniseAcrossCopies("HttpError", HttpError);
  }

  override name = "HttpError";

  constructor(
    request: string,
    readonly status: number,
    body: string,
    /** The server's `Retry-After`, in milliseconds. */
    readonly retryAfter?: number,
  ) {
    const said = excerpt(body, LONGEST_EXCERPT).replace(/\s+/g, " ").trim();
    // Some APIs throttle with a 403.
    const meaning = status === 403 && retryAfter !== undefined ? 429 : status;
    const advice = ADVICE[meaning];
    super(kindOf(meaning), `${request} answered ${status}${advice ? `: ${advice}` : ""}${said && ` (${said})`}`);
  }
}

function kindOf(status: number): FailureKind {
  if (status === 401 || status === 403) return "config";
  return status >= 500 || [202, 408, 425, 429].includes(status) ? "transient" : "fatal";
}

/** Milliseconds to wait, from a header that holds seconds or an HTTP date. */
export function parseRetryAfter(header: string | string[] | undefined): number | undefined {
  if (typeof header !== "string" || header.trim() === "") return undefined;
  const wait = Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1000;
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}
