import { isUtf8 } from "node:buffer";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import {
  ConfigError,
  ConnectorError,
  type Incoming,
  type Interceptor,
  type Outgoing,
  parseJson,
  redact,
  requestLabel,
  stringifyJson,
} from "connector/contracts";
import { isoTime } from "connector/time";
import { z } from "zod";

const fileSchema = z.object({
  now: z.iso.datetime(),
  config: z.unknown(),
  exchanges: z.array(
    z.object({
      request: z.string(),
      status: z.int(),
      headers: z.record(z.string(), z.union([z.string(), z.array(z.string())]).optional()),
      body: z.string(),
      encoding: z.literal("base64").optional(),
    }),
  ),
});

const MOST_REQUESTS = 2000;
const UNKEPT_HEADER = /cookie|auth|session|^(date|connection|keep-alive|retry-after|content-length|.*-encoding)$/;
// These say nothing about the data, and a replay should not wait for them.
const UNKEPT_STATUSES = [401, 429];
const SIGNED_IN: Incoming = { status: 200, headers: {}, body: Buffer.from('{"access_token":"replayed-access"}') };

/** The replies that a source's requests got. While recording, only a request that it lacks reaches the network. */
export class Recording {
  readonly #replies = new Map<string, Incoming[]>();
  readonly #signIns = new Map<string, Incoming[]>();
  #requests = 0;

  private constructor(
    readonly isReplay: boolean,
    /** The time that the source is given as now. */
    readonly now: number,
    /** The recorded settings, with their secrets masked. */
    readonly config?: unknown,
  ) {}

  static open(file: string | undefined, recordAnew: boolean): Recording {
    if (!file || recordAnew || !existsSync(file)) return new Recording(false, Date.now());
    let stored: z.output<typeof fileSchema>;
    try {
      stored = fileSchema.parse(parseJson(readFileSync(file, "utf8")));
    } catch {
      throw new ConfigError(`${file} is not a recording. Make a new one with \`connector test --record\``);
    }
    const recording = new Recording(true, Date.parse(stored.now), stored.config);
    for (const { request, status, headers, body, encoding } of stored.exchanges)
      listAt(recording.#replies, redact(request)).push({ status, headers, body: Buffer.from(body, encoding) });
    return recording;
  }

  /** Serves one read. A request that the read repeats, such as a poll, gets the recorded replies in order. */
  interceptor(): Interceptor {
    const served = new Map<string, number>();
    return async (request, send) => {
      if (request.isSignIn && this.isReplay) return SIGNED_IN;
      const name = request.isSignIn ? `${request.url} ${request.body}` : nameOf(request);
      const replies = listAt(request.isSignIn ? this.#signIns : this.#replies, name);
      const index = served.get(name) ?? 0;
      served.set(name, index + 1);
      const known = replies[index] ?? (this.isReplay ? replies.at(-1) : undefined);
      if (known) return known;
      if (this.isReplay) {
        const label = `${requestLabel(request)}${request.url.search}`;
        throw new ConnectorError(
          "fatal",
          `The recording lacks ${label}. Make a new one with \`connector test --record\``,
        );
      }
      if (++this.#requests > MOST_REQUESTS)
        throw new ConfigError(`The test needs over ${MOST_REQUESTS} requests. Give the source a later start`);
      const reply = await send();
      if (UNKEPT_STATUSES.includes(reply.status)) served.set(name, index);
      else replies.push(reply);
      return reply;
    };
  }

  /** Masks secrets only now, when all of them are known. False if there was nothing to keep. */
  save(file: string, config: unknown): boolean {
    const exchanges = [...this.#replies].flatMap(([request, replies]) =>
      replies.map(({ status, headers, body }) => ({
        request: redact(request),
        status,
        headers: masked(Object.fromEntries(Object.entries(headers).filter(([name]) => !UNKEPT_HEADER.test(name)))),
        ...(isUtf8(body)
          ? { body: redact(body.toString()) }
          : { body: Buffer.from(redact(body.toString("latin1")), "latin1").toString("base64"), encoding: "base64" }),
      })),
    );
    if (exchanges.length === 0) return false;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(
      `${file}.new`,
      `${stringifyJson({ now: isoTime(this.now), config: masked(config), exchanges }, 2)}\n`,
    );
    renameSync(`${file}.new`, file);
    return true;
  }
}

/** Leaves out the origin, which changes with a test server's port, and parameters that hold a secret. */
function nameOf({ method, url, body }: Outgoing): string {
  const query = new URLSearchParams([...url.searchParams].filter(([, value]) => !redact(value).includes("***")));
  return redact([method, url.pathname + (query.size > 0 ? `?${query}` : ""), body].filter(Boolean).join(" "));
}

function masked(value: unknown): unknown {
  if (typeof value === "string") return redact(value);
  if (Array.isArray(value)) return value.map(masked);
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value as object).map(([name, member]) => [name, masked(member)]));
}

function listAt(lists: Map<string, Incoming[]>, name: string): Incoming[] {
  const list = lists.get(name) ?? [];
  lists.set(name, list);
  return list;
}
