import { createReadStream, createWriteStream } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { constants, createGzip } from "node:zlib";
import { ConnectorError, type SpoolFile } from "connector/contracts";
import type { Channel } from "./channel.js";
import { hasCode, MISSING_OBJECT } from "./errors.js";
import { compressedName, type Stage } from "./stage.js";

const CHUNK = 2 ** 20;

/** Puts files on the stage, and sees that none stays there. */
export class Uploads {
  readonly #sent = new WeakSet<SpoolFile>();
  readonly #sweptLanes = new Set<string>();
  /** For each file that no COPY has purged, the statement that removes it. */
  readonly #unloaded = new Map<string, string>();

  constructor(
    private readonly stage: Stage,
    private readonly channel: Channel,
  ) {}

  async put(table: string, file: SpoolFile): Promise<void> {
    if (this.#sent.has(file)) return;
    const cwd = dirname(file.path);
    const compressed = join(cwd, compressedName(file));
    try {
      await pipeline(
        createReadStream(file.path, { highWaterMark: CHUNK }),
        createGzip({ level: constants.Z_BEST_SPEED, chunkSize: CHUNK }),
        createWriteStream(compressed, { mode: 0o600 }),
      );
      await this.#sweepOnce(table, file);
      this.#unloaded.set(file.path, this.stage.removeFile(table, file));
      const { columns, rows } = await this.channel.execute({ sql: this.stage.put(table, file), cwd });
      const field = (name: string): unknown => rows[0]?.[columns.indexOf(name)];
      // Some failures arrive as a row.
      if (field("status") !== "UPLOADED")
        throw new ConnectorError("transient", `The upload to Snowflake failed: ${field("message") ?? field("status")}`);
      this.#sent.add(file);
    } finally {
      await rm(compressed, { force: true });
    }
  }

  /** Call once the transaction that copied the file has committed. */
  loaded(file: SpoolFile): void {
    this.#unloaded.delete(file.path);
  }

  async close(): Promise<void> {
    try {
      for (const sql of this.#unloaded.values()) await this.channel.execute({ sql });
    } catch {
      // The lane's next upload removes them.
    }
    await this.channel.close();
  }

  /** Removes what a killed run left, before this run has put anything beside it. */
  #sweepOnce(table: string, file: SpoolFile): Promise<void> {
    const sql = this.stage.removeLane(table, file);
    return this.channel.use(async (execute) => {
      if (this.#sweptLanes.has(sql)) return;
      await execute({ sql }).catch((error: unknown) =>
        hasCode(error, MISSING_OBJECT) ? execute({ sql: this.stage.create }) : Promise.reject(error),
      );
      this.#sweptLanes.add(sql);
    });
  }
}
