import { existsSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import { ConfigError, ConnectorError, type DestinationContext, describeError } from "connector/contracts";
import { formatDuration } from "connector/time";
import pLimit from "p-limit";

export interface FileOptions {
  memoryLimit?: string;
  threads?: number;
  /** How long to wait for another process, in milliseconds. */
  lockTimeout: number;
}

export type Access = "read" | "write" | "replace";

interface OpenFile {
  instance: DuckDBInstance;
  connection: DuckDBConnection;
  writable: boolean;
  threads: number;
}

const IDLE_RELEASE = 2000;
const POLL = 50;
// A waiting process renews its request at every poll, so an older one was left by a process that died.
const REQUEST_LIFE = 500;
const QUIET_WAIT = 1000;

const files = new Map<string, DatabaseFile>();

/**
 * DuckDB lets one process have a file. This holds it only while it is in use and nobody else has asked for it.
 * The lock does not keep out the same process, so each path has one of these.
 */
export class DatabaseFile {
  readonly #inTurn = pLimit(1);
  readonly #request: string;
  #open?: OpenFile;
  #watch?: NodeJS.Timeout;

  static at(realPath: string): DatabaseFile {
    const file = files.get(realPath) ?? new DatabaseFile(realPath);
    files.set(realPath, file);
    return file;
  }

  private constructor(readonly path: string) {
    this.#request = `${path}.wanted`;
  }

  /** To `replace` the file, `work` gets a connection that has done nothing else, and that is closed after it. */
  use<Result>(
    access: Access,
    options: FileOptions,
    context: DestinationContext,
    work: (connection: DuckDBConnection) => Promise<Result>,
  ): Promise<Result> {
    return this.#inTurn(async () => {
      clearInterval(this.#watch);
      if (this.#isWanted() || access === "replace" || (access === "write" && !this.#open?.writable)) this.#close();
      const open = this.#open ?? (await this.#acquire(access, options, context));
      try {
        const { threads = 1 } = options;
        if (open.threads !== threads) await open.connection.run(`SET threads = ${threads}`);
        open.threads = threads;
        return await work(open.connection);
      } catch (error) {
        // After some errors DuckDB refuses all work until the file is opened again.
        this.#close();
        throw error;
      } finally {
        // A missing file is read as an empty database, which must be closed once the file exists.
        if (access !== "replace" && (this.#open?.writable || existsSync(this.path))) this.#releaseWhenIdle();
        else this.#close();
      }
    });
  }

  release(): Promise<void> {
    return this.#inTurn(() => this.#close());
  }

  #releaseWhenIdle(): void {
    const idleAt = Date.now() + IDLE_RELEASE;
    this.#watch = setInterval(() => {
      if (Date.now() >= idleAt || this.#isWanted()) this.#close();
    }, POLL).unref();
  }

  #close(): void {
    clearInterval(this.#watch);
    this.#open?.connection.closeSync();
    this.#open?.instance.closeSync();
    this.#open = undefined;
  }

  #isWanted(): boolean {
    const request = statSync(this.#request, { throwIfNoEntry: false });
    return request !== undefined && Date.now() - request.mtimeMs < REQUEST_LIFE;
  }

  #inode(): number | undefined {
    return existsSync(this.path) ? statSync(this.path).ino : undefined;
  }

  async #acquire(access: Access, options: FileOptions, context: DestinationContext): Promise<OpenFile> {
    const started = Date.now();
    // Whoever asked first goes first.
    while (this.#isWanted() && Date.now() - started < REQUEST_LIFE) await sleep(POLL);
    for (let announced = false; ; await sleep(POLL)) {
      const inode = this.#inode();
      try {
        this.#open = await this.#connect(access, options);
        rmSync(this.#request, { force: true });
        return this.#open;
      } catch (error) {
        // Another process has just rewritten the file.
        if (inode !== undefined && inode !== this.#inode()) continue;
        const reason = describeError(error);
        if (!/Could not set lock|already open in/.test(reason))
          throw new ConfigError(`Cannot open ${this.path}: ${reason}`, { cause: error });
        const holder = /(?:held|open) in (.*?\(PID \d+\))/.exec(reason)?.[1] ?? "another process";
        const waited = Date.now() - started;
        if (waited >= options.lockTimeout || context.signal.aborted) {
          rmSync(this.#request, { force: true });
          throw new ConnectorError("busy", `${this.path} is open in ${holder}. Close it there and try again`);
        }
        if (!announced && waited >= Math.min(QUIET_WAIT, options.lockTimeout / 2)) {
          context.log(
            `Waiting up to ${formatDuration(options.lockTimeout)} for ${this.path}, which is open in ${holder}`,
          );
          announced = true;
        }
        writeFileSync(this.#request, `${process.pid}`);
      }
    }
  }

  async #connect(access: Access, options: FileOptions): Promise<OpenFile> {
    const { DuckDBInstance } = await import("./node-api.js");
    const writable = access !== "read";
    if (writable) mkdirSync(dirname(this.path), { recursive: true });
    const isReal = writable || existsSync(this.path);
    const instance = await DuckDBInstance.create(isReal ? this.path : ":memory:", {
      access_mode: writable || !isReal ? "READ_WRITE" : "READ_ONLY",
      autoinstall_known_extensions: "false",
      autoload_known_extensions: "false",
      // Users open this file with their own, older tools.
      storage_compatibility_version: "v1.4.0",
      ...(options.memoryLimit && { memory_limit: options.memoryLimit }),
      // Tidying every row group at once would make one commit rewrite the whole table.
      max_vacuum_tasks: "1",
      threads: "1",
    });
    const connection = await instance.connect();
    await connection.run("SET TimeZone = 'UTC'");
    return { instance, connection, writable, threads: 1 };
  }
}
