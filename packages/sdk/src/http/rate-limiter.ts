import { setTimeout as sleep } from "node:timers/promises";
import { ConfigError, type SourceContext } from "connector/contracts";
import { parseDuration } from "connector/time";
import pLimit from "p-limit";

export interface RateLimit {
  requests: number;
  /** A duration, such as `1m`. */
  per: string;
  /** The API's quota for a month, which `status` shows beside the count. */
  monthly?: number;
}

// The server counts a request when it arrives, which is a varying time after it was sent.
const JITTER_ALLOWANCE = 1.02;

/** Lets requests through in turn, as the limit and the server's `Retry-After` allow. */
export class RateLimiter {
  readonly #inTurn = pLimit(1);
  readonly #take: () => number;
  #pausedUntil = 0;

  constructor(
    name: string,
    limit: RateLimit | undefined,
    private readonly context: SourceContext,
  ) {
    const period = limit ? parseDuration(limit.per) * JITTER_ALLOWANCE : 0;
    if (limit && !(Number.isInteger(limit.requests) && limit.requests >= 1))
      throw new ConfigError(`A rate limit needs a whole number of requests above 0, not ${limit.requests}`);
    const budget = limit && context.budget(name);
    if (limit?.monthly) budget?.allowMonthly?.(limit.monthly);
    this.#take = () => (limit && budget ? budget.take(limit.requests, period) : 0);
  }

  pauseFor(milliseconds: number): void {
    this.#pausedUntil = Math.max(this.#pausedUntil, Date.now() + milliseconds);
  }

  acquire(signal: AbortSignal): Promise<void> {
    return this.#inTurn(async () => {
      for (;;) {
        signal.throwIfAborted();
        const wait = Math.max(0, this.#pausedUntil - Date.now()) || this.#take();
        if (wait === 0) return;
        this.context.waiting("the rate limit", Date.now() + wait);
        await sleep(wait, undefined, { signal });
      }
    });
  }
}
