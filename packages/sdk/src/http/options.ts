import type { ExactNumber } from "connector/contracts";
import type { DateTime } from "luxon";
import type { Auth } from "./auth.js";
import type { RateLimit } from "./rate-limiter.js";

export type Segment = string | number | bigint | ExactNumber;
export type QueryValue = Segment | boolean | DateTime | null | undefined;

export interface HttpOptions {
  baseUrl: string;
  auth?: Auth;
  headers?: Record<string, string>;
  /** Shared by all streams, and by all local processes that call the same origin. */
  rateLimit?: RateLimit;
  /** Its requests ask for tokens, so `connector test` keeps them out of recordings. */
  isSignIn?: boolean;
}

export interface HttpRequest {
  /** Default: POST with a body, otherwise GET. Any request may be repeated. */
  method?: string;
  /** Below the base URL. The segments of an array are escaped. A URL on another origin gets no credentials. */
  path: string | Segment[] | URL;
  /** A time is sent in ISO form, and an array as a repeated parameter. Null and undefined are left out. */
  query?: Record<string, QueryValue | QueryValue[]>;
  headers?: Record<string, string>;
  /** Sent as JSON or, given `URLSearchParams`, as a form. */
  body?: unknown;
  signal?: AbortSignal;
}
