import {
  ConfigError,
  ConnectorError,
  describeError,
  failureKind,
  type Incoming,
  type Outgoing,
  parseJson,
  requestLabel,
  type SourceContext,
} from "connector/contracts";
import { formatDuration } from "connector/time";
import pRetry from "p-retry";
import { buildRequest, isRedirect, redirected } from "./build-request.js";
import { HttpError, parseRetryAfter } from "./http-error.js";
import type { HttpOptions, HttpRequest } from "./options.js";
import { RateLimiter } from "./rate-limiter.js";
import { textOf } from "./reply-text.js";
import { Transport } from "./transport.js";

export interface HttpReply extends Incoming {
  /** Where the reply came from, after any redirects. */
  url: URL;
}

const MOST_REDIRECTS = 5;
const RETRIES = 4;
// A query that is too slow twice will be too slow again: it needs a smaller range.
const RETRIES_AFTER_504 = 1;
const LONGEST_THROTTLING = 15 * 60_000;
const MOST_THROTTLED_TRIES = 20;

/** A source's way to an API: deadlines, retries, a rate limit, exact numbers, and errors without secrets. */
export class HttpClient {
  readonly #transport: Transport;
  readonly #limiter: RateLimiter;
  readonly #origin: string;

  constructor(
    private readonly options: HttpOptions,
    readonly context: SourceContext,
  ) {
    if (!/^https?:\/\//i.test(options.baseUrl) || !URL.canParse(options.baseUrl))
      throw new ConfigError(`"${options.baseUrl}" is not an http or https address`);
    this.#origin = new URL(options.baseUrl).origin;
    this.#transport = new Transport(context.http.timeout);
    this.#limiter = new RateLimiter(this.#origin, options.rateLimit, context);
    context.onClose(() => this.#transport.close());
  }

  /** The reply's JSON. A number that a double would round arrives as an `ExactNumber`. */
  json<Reply = unknown>(request: HttpRequest): Promise<Reply> {
    return this.send(request, (reply) => parseJson(textOf(reply)) as Reply);
  }

  /** Repeats the request until it succeeds and `decode` accepts the reply. */
  send<Result>(request: HttpRequest, decode: (reply: HttpReply) => Result): Promise<Result> {
    const signal = request.signal ?? this.context.signal;
    const { firstRetryWait } = this.context.http;
    const giveUpAt = Date.now() + LONGEST_THROTTLING;
    return pRetry(() => this.#sendOnce(request, signal, decode), {
      signal,
      retries: RETRIES,
      minTimeout: firstRetryWait,
      randomize: true,
      shouldConsumeRetry: ({ error }) => !isThrottling(error),
      shouldRetry: ({ error, retriesConsumed }) =>
        failureKind(error) === "transient" && !(hasStatus(error, 504) && retriesConsumed >= RETRIES_AFTER_504),
      onFailedAttempt: ({ error, attemptNumber }) => {
        if (!isThrottling(error)) return;
        const wait = error.retryAfter ?? firstRetryWait * Math.min(60, 2 ** attemptNumber);
        if (Date.now() + wait > giveUpAt || attemptNumber >= MOST_THROTTLED_TRIES) {
          throw new ConnectorError("fatal", `${error.message}. Run again in ${formatDuration(wait)} to resume`);
        }
        this.#limiter.pauseFor(wait);
      },
    });
  }

  async #sendOnce<Result>(
    request: HttpRequest,
    signal: AbortSignal,
    decode: (reply: HttpReply) => Result,
  ): Promise<Result> {
    let hop = request;
    let [outgoing, reply] = await this.#exchange(hop, signal);
    for (let redirects = 1; isRedirect(reply); redirects++) {
      if (redirects > MOST_REDIRECTS)
        throw new ConnectorError("fatal", `${requestLabel(outgoing)} is redirected over ${MOST_REDIRECTS} times`);
      hop = redirected(hop, outgoing, reply);
      [outgoing, reply] = await this.#exchange(hop, signal);
    }
    if (reply.status >= 300 || reply.status === 202) {
      throw new HttpError(
        requestLabel(outgoing),
        reply.status,
        reply.body.toString(),
        parseRetryAfter(reply.headers["retry-after"]),
      );
    }
    try {
      return decode({ ...reply, url: outgoing.url });
    } catch (error) {
      // A parser quotes a few characters of its input, which may be part of a secret.
      const unread = `The reply to ${requestLabel(outgoing)} cannot be read`;
      if (error instanceof SyntaxError) throw new ConnectorError("transient", `${unread}: it is not valid JSON`);
      throw new ConnectorError(failureKind(error), `${unread}: ${describeError(error)}`, { cause: error });
    }
  }

  async #exchange(request: HttpRequest, signal: AbortSignal, mayRenew = true): Promise<[Outgoing, Incoming]> {
    const { auth } = this.options;
    const { intercept } = this.context.http;
    const outgoing = buildRequest(this.options, request);
    const isOwn = outgoing.url.origin === this.#origin;
    if (isOwn) {
      await this.#limiter.acquire(signal);
      await auth?.sign(outgoing, this.context);
    }
    const send = (): Promise<Incoming> => this.#transport.exchange(outgoing, signal);
    const reply = await (intercept ? intercept(outgoing, send) : send());
    const renews = reply.status === 401 && isOwn && mayRenew && auth?.expire?.(outgoing);
    return renews ? this.#exchange(request, signal, false) : [outgoing, reply];
  }
}

export function hasStatus(error: unknown, status: number): error is HttpError {
  return error instanceof HttpError && error.status === status;
}

function isThrottling(error: unknown): error is HttpError {
  return (
    error instanceof HttpError && error.kind === "transient" && (error.status === 429 || error.retryAfter !== undefined)
  );
}
