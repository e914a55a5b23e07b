import { hash, randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { posix, resolve } from "node:path";
import pLimit from "p-limit";
import { splitByDay } from "./day-files.js";
import { ArchiveFilter } from "./filter.js";
import { folderStore } from "./folder-store.js";
import { type Manifest, manifestText } from "./manifest.js";
import { s3Location, s3Store } from "./s3-store.js";
import type { ArchiveSettings, Strategy } from "./settings.js";
import type { Store } from "./store.js";

export interface Extraction {
  stream: string;
  strategy: Strategy;
  job: string;
  generation: number;
  startedAt: number;
}

const UPLOADS_AT_ONCE = 8;

/** Any name, as one safe and distinct part of a key. */
function segment(name: string): string {
  return /^[\w-]{1,80}$/.test(name)
    ? name
    : `${name.replace(/[^\w-]/g, "_").slice(0, 60)}-${hash("sha256", JSON.stringify(name)).slice(0, 8)}`;
}

/** One connection's raw records. */
export class Archive {
  readonly #domain: string;
  #store?: Promise<Store>;

  constructor(
    private readonly settings: ArchiveSettings,
    private readonly owner: { connection: string; directory: string; timeout: number },
  ) {
    this.#domain = settings.domain?.split("/").filter(Boolean).map(segment).join("/") || segment(owner.connection);
  }

  /** Stores a spool's records under names never used before. Readers ignore them until `publish` lists them. */
  async write(spool: string, { stream, strategy, job, generation, startedAt }: Extraction): Promise<Manifest> {
    const store = await this.#open();
    const { connection } = this.owner;
    const commit = randomUUID();
    const time = new Date(startedAt).toISOString().slice(0, strategy === "full_refresh" ? 10 : 19);
    const folder = `${this.#folder(stream)}${strategy}/${time}/`;
    const name = `${segment(connection)}.${commit}`;
    const files = await pLimit(UPLOADS_AT_ONCE).map(
      [...(await splitByDay(spool))],
      async ([day, { file, records }]) => {
        const key = `${folder}${strategy === "historical" ? `${day}/` : ""}${name}.jsonl.gz`;
        await store.put(key, { file });
        await rm(file);
        return { key, records };
      },
    );
    // Query engines ignore a file whose name starts with an underscore.
    return { key: `${folder}_manifest.${name}.json`, connection, stream, commit, job, generation, files };
  }

  async publish(manifest: Manifest): Promise<void> {
    await (await this.#open()).put(manifest.key, { text: manifestText(manifest) });
  }

  /** Publishes the manifest of a run that died after its commit, unless its files have since expired. */
  async repair(manifest: Manifest): Promise<void> {
    const keys = new Set(await (await this.#open()).list(`${posix.dirname(manifest.key)}/`));
    if (!keys.has(manifest.key) && manifest.files.every(({ key }) => keys.has(key))) await this.publish(manifest);
  }

  /** Removes this connection's files of a stream, and returns how many there were. */
  async erase(stream: string): Promise<number> {
    const keys = await this.#list(stream);
    await (await this.#open()).remove(keys);
    return keys.length;
  }

  /** Removes the files of a commit that did not happen. */
  async discard({ files }: Manifest): Promise<void> {
    await (await this.#open()).remove(files.map(({ key }) => key));
  }

  /** For taking some records out of a stream's files. It works in `directory`. */
  filter(stream: string, drops: (line: string) => boolean, directory: string): ArchiveFilter {
    return new ArchiveFilter({ store: () => this.#open(), list: () => this.#list(stream) }, drops, directory);
  }

  async check(): Promise<void> {
    const store = await this.#open();
    const folder = `${this.#domain}/_check/`;
    await store.put(folder + randomUUID(), { text: "ok" });
    await store.remove(await store.list(folder));
  }

  /** An S3 lifecycle configuration that expires these streams' files as `keep_days` says. */
  lifecycle(streams: string[]): { Rules: object[] } {
    const Rules = streams.flatMap((stream) =>
      Object.entries(this.settings.keep_days).flatMap(([strategy, Days]) => {
        const folder = `${this.#folder(stream)}${strategy}/`;
        const Prefix = (s3Location(this.settings.url)?.prefix ?? "") + folder;
        return Days === "forever"
          ? []
          : { ID: `connector ${folder}`, Status: "Enabled", Filter: { Prefix }, Expiration: { Days } };
      }),
    );
    return { Rules };
  }

  async close(): Promise<void> {
    (await this.#store)?.close();
  }

  async #list(stream: string): Promise<string[]> {
    const ours = new RegExp(`/\\.?(_manifest\\.)?${segment(this.owner.connection)}\\.[\\da-f-]{36}\\.[\\w.]+$`);
    return (await (await this.#open()).list(this.#folder(stream))).filter((key) => ours.test(key));
  }

  #folder(stream: string): string {
    return `${this.#domain}/${segment(stream)}/`;
  }

  #open(): Promise<Store> {
    const { settings, owner } = this;
    const location = s3Location(settings.url);
    this.#store ??= location
      ? s3Store(location, settings, owner.timeout)
      : Promise.resolve(folderStore(resolve(owner.directory, settings.url)));
    return this.#store;
  }
}
