import pg from "pg";
import { exactTypes } from "./results.js";
import { isTlsUnsupported, mayWantTls, readTls, type TlsSettings } from "./tls.js";

const CONNECT_TIMEOUT = 30_000;
const KEEP_ALIVE_AFTER = 60_000;
// Streams' own concurrency is the real limit. Waiting for a place would count against the timeout for connecting.
const MOST_CONNECTIONS = 100;

/** Connections to one URL. If it says nothing of TLS, they use that once the server has refused one without. */
export class Pool {
  readonly #pools: { plain?: pg.Pool; secure?: pg.Pool } = {};
  #tls?: TlsSettings;
  #serverWantsTls = false;

  constructor(private readonly url: string) {}

  async connect(): Promise<pg.PoolClient> {
    this.#tls ??= readTls(this.url);
    const tls = this.#tls;
    if (tls.use === "always" || this.#serverWantsTls) return this.#pool("secure", tls).connect();
    try {
      return await this.#pool("plain", tls).connect();
    } catch (refusal) {
      if (tls.use === "never" || !mayWantTls(refusal)) throw refusal;
      const client = await this.#pool("secure", tls)
        .connect()
        .catch((error: unknown) => Promise.reject(isTlsUnsupported(error) ? refusal : error));
      this.#serverWantsTls = true;
      return client;
    }
  }

  async end(): Promise<void> {
    await Promise.all(Object.values(this.#pools).map((pool) => pool.end()));
  }

  #pool(kind: "plain" | "secure", tls: TlsSettings): pg.Pool {
    this.#pools[kind] ??= new pg.Pool({
      connectionString: tls.bareUrl,
      ...(kind === "secure" ? tls.options() : { ssl: false }),
      fallback_application_name: "connector",
      connectionTimeoutMillis: CONNECT_TIMEOUT,
      keepAlive: true,
      keepAliveInitialDelayMillis: KEEP_ALIVE_AFTER,
      max: MOST_CONNECTIONS,
      types: exactTypes,
    })
      // A lost connection fails its next statement or leaves the pool. With no listener, its error would end the process.
      .on("error", () => {})
      .on("connect", (client) => client.on("error", () => {}));
    return this.#pools[kind];
  }
}
