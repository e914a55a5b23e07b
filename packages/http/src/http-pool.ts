import type { Readable } from "node:stream";
import type { Incoming } from "connector/contracts";
import type { Dispatcher } from "undici";

export interface RawRequest {
  url: URL;
  /** Default: GET. */
  method?: string;
  /** Their names are in lower case. */
  headers?: Record<string, string>;
  body?: string;
  signal: AbortSignal;
}

export interface StreamedReply extends Omit<Incoming, "body"> {
  /** As it was sent, so perhaps gzipped. Read it to its end, or destroy it. */
  body: Readable;
}

export interface PoolOptions {
  /** The milliseconds for which a server may be silent. */
  timeout: number;
  /** How many redirects to follow. Default: none. */
  redirects?: number;
}

/** Open connections to servers. The SDK's client, downloads and webhooks all reach the network through one of these. */
export class HttpPool {
  #dispatcher?: Promise<Dispatcher>;

  constructor(private readonly options: PoolOptions) {}

  /** Sends a request once. Any status is a reply, and errors are undici's own. */
  async send({ url, method = "GET", headers, body, signal }: RawRequest): Promise<StreamedReply> {
    this.#dispatcher ??= createDispatcher(this.options);
    const reply = await (await this.#dispatcher).request({
      origin: url.origin,
      path: url.pathname + url.search,
      method,
      headers: { "user-agent": "connector", ...headers },
      body,
      signal,
    });
    // Destroying an unread body raises an error that nobody is waiting for.
    reply.body.on("error", () => {});
    return { status: reply.statusCode, headers: reply.headers, body: reply.body };
  }

  async close(): Promise<void> {
    await (await this.#dispatcher)?.destroy();
  }
}

async function createDispatcher({ timeout, redirects = 0 }: PoolOptions): Promise<Dispatcher> {
  // Loading undici takes about 100 ms, which a command that sends no request should not pay.
  const { Agent, interceptors } = await import("undici");
  const agent = new Agent({ headersTimeout: timeout, bodyTimeout: timeout });
  return agent.compose(interceptors.redirect({ maxRedirections: redirects }));
}
