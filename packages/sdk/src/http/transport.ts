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
import { HttpPool } from "connector/http";
import { formatDuration } from "connector/time";

const LARGEST_REPLY = 256 * 2 ** 20;
// A body that arrives slowly but steadily never reaches the timeout between chunks, so the whole has a limit too.
const TIMEOUTS_PER_BODY = 10;

/** One exchange with a server, bounded in time and size. */
export class Transport {
  readonly #pool: HttpPool;

  constructor(private readonly timeout: number) {
    this.#pool = new HttpPool({ timeout });
  }

  async exchange(outgoing: Outgoing, signal: AbortSignal): Promise<Incoming> {
    const headers = { "accept-encoding": "gzip", ...outgoing.headers };
    let deadline: NodeJS.Timeout | undefined;
    try {
      const reply = await this.#pool.send({ ...outgoing, headers, signal });
      const limit = this.timeout * TIMEOUTS_PER_BODY;
      deadline = setTimeout(() => reply.body.destroy(new Error(`the body took over ${formatDuration(limit)}`)), limit);
      const bytes = await collect(reply.body);
      if (!outgoing.headers.range && isPartOfBody(reply)) throw new Error("the server sent only a part of the body");
      const zipped = reply.headers["content-encoding"] === "gzip" && bytes.length > 0;
      return {
        ...reply,
        body: zipped ? await promisify(gunzip)(bytes, { maxOutputLength: LARGEST_REPLY }) : bytes,
      };
    } catch (error) {
      signal.throwIfAborted();
      const { code } = error as { code?: string };
      const cause = code === "ERR_BUFFER_TOO_LARGE" ? tooLarge() : error;
      throw new ConnectorError(
        code === "UND_ERR_INVALID_ARG" ? "fatal" : failureKind(cause),
        `${requestLabel(outgoing)} failed: ${describeError(cause)}`,
        { cause: error },
      );
    } finally {
      clearTimeout(deadline);
    }
  }

  close(): Promise<void> {
    return this.#pool.close();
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

/** Some APIs answer 206 for a page of records, which is whole. */
function isPartOfBody({ status, headers }: Omit<Incoming, "body">): boolean {
  const [, first, last, length] = /^bytes (\d+)-(\d+)\/(\d+)/.exec(`${headers["content-range"]}`) ?? [];
  return status === 206 && length !== undefined && Number(last) - Number(first) + 1 < Number(length);
}

function tooLarge(): ConnectorError {
  return new ConnectorError(
    "fatal",
    `the reply is over the limit of ${LARGEST_REPLY / 2 ** 20} MiB; ask for smaller pages`,
  );
}
