import type pg from "pg";

// A connection that idles for longer may have been dropped by a firewall.
const LONGEST_RESERVATION = 30_000;

/** Connections that are kept out of the pool, by the load that they have begun to stage. */
export class Reservations {
  readonly #byLoad = new Map<string, { client: pg.PoolClient; expiry: NodeJS.Timeout }>();

  keep(client: pg.PoolClient, load: string): void {
    const expiry = setTimeout(() => this.#end(load), LONGEST_RESERVATION);
    this.#byLoad.set(load, { client, expiry });
  }

  /** The connection of the first of these loads that has one. */
  claim(loads: string[]): pg.PoolClient | undefined {
    for (const load of loads) {
      const reserved = this.#byLoad.get(load);
      if (!reserved) continue;
      this.#byLoad.delete(load);
      clearTimeout(reserved.expiry);
      return reserved.client;
    }
    return undefined;
  }

  endAll(): void {
    for (const load of this.#byLoad.keys()) this.#end(load);
  }

  /** Closing the connection drops what it has staged. */
  #end(load: string): void {
    this.claim([load])?.release(true);
  }
}
