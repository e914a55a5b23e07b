import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import {
  ConnectorError,
  describeError,
  failureKind,
  type Incoming,
  type Outgoing,
  requestLabel,
} from "connector/contracts";
import { formatDuration } from "connector/time";
import type { RequestAgent } from "./agent.js";

const LARGEST_REPLY = 256 * 2 ** 20;
// A body that trickles never trips the timeout between chunks.
const TIMEOUTS_PER_BODY = 10;

/** One exchange with a server, bounded in time and size. */
export class Transport {
  #agent?: Promise<RequestAgent>;

  constructor(private readonly timeout: number) {}

  async exchange(outgoing: Outgoing, signal: AbortSignal): Promise<Incoming> {
    const { timeout } = this;
    this.#agent ??= import("./agent.js").then(({ createAgent }) =>
      createAgent({ headersTimeout: timeout, bodyTimeout: timeout }),
    );
    const { url, method, body } = outgoing;
    const headers = { "accept-encoding": "gzip", "user-agent": "connector", ...outgoing.headers };
    let deadline: NodeJS.Timeout | undefined;
    try {
      const agent = await this.#agent;
      const reply = await agent.request({
        origin: url.origin,
        path: url.pathname + url.search,
        method,
        headers,
        body,
        signal,
      });
      const limit = timeout * TIMEOUTS_PER_BODY;
      deadline = setTimeout(() => reply.body.destroy(new Error(`the body took over ${formatDuration(limit)}`)), limit);
      const bytes = await collect(reply.body);
      const zipped = reply.headers["content-encoding"] === "gzip" && bytes.length > 0;
      return {
        status: reply.statusCode,
        headers: reply.headers,
        body: zipped ? await promisify(gunzip)(bytes, { maxOutputLength: LARGEST_REPLY }) : bytes,
      };
    } catch (error) {
      signal.throwIfAborted();
      const { code } = error as { code?: string };
      const cause = code === "ERR_BUFFER_TOO_LARGE" ? tooLarge() : error;
      throw new ConnectorError(
        code === "UND_ERR_INVALID_ARG" ? "fatal" : failureKind(cause),
        `${requestLabel(outgoing)} failed: ${describeError(cause)}`,
      );
    } finally {
      clearTimeout(deadline);
    }
  }

  async close(): Promise<void> {
    await (await this.#agent)?.destroy();
  }
}

async function collect(body: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > LARGEST_REPLY) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, size);
}

function tooLarge(): ConnectorError {
  return new ConnectorError(
    "fatal",
    `the reply is over the limit of ${LARGEST_REPLY / 2 ** 20} MiB; ask for smaller pages`,
  );
}
