import { createWriteStream } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { constants, createGunzip, createGzip } from "node:zlib";
import { ConnectorError, describeError } from "connector/contracts";
import { type Manifest, manifestText } from "./manifest.js";
import type { Store } from "./store.js";

/** Takes records out of one stream's files. Each file is replaced whole, so a kill leaves it as it was or as it should be. */
export class ArchiveFilter {
  dropped = 0;
  /** How many records each file that has been read has now. */
  readonly #records = new Map<string, number>();
  readonly #settled = new Set<string>();

  constructor(
    private readonly files: { store(): Promise<Store>; list(): Promise<string[]> },
    private readonly drops: (line: string) => boolean,
    private readonly directory: string,
  ) {}

  /** Reads only the files that no earlier run of it has. */
  async run(): Promise<void> {
    const [store, keys] = [await this.files.store(), await this.files.list()];
    await store.remove(keys.filter((key) => key.endsWith(".partial")));
    for (const key of keys.filter((each) => each.endsWith(".jsonl.gz") && !this.#records.has(each)))
      await this.#filter(store, key);
    for (const key of keys.filter((each) => each.endsWith(".json") && !this.#settled.has(each)))
      await this.#recount(store, key);
  }

  async #filter(store: Store, key: string): Promise<void> {
    const { drops } = this;
    const file = join(this.directory, "filtered.gz");
    let [kept, dropped] = [0, 0];
    async function* staying(chunks: AsyncIterable<string>): AsyncGenerator<string> {
      let rest = "";
      for await (const chunk of chunks) {
        const lines = (rest + chunk).split("\n");
        rest = lines.pop() as string;
        const left = lines.filter((line) => !drops(line));
        kept += left.length;
        dropped += lines.length - left.length;
        if (left.length > 0) yield `${left.join("\n")}\n`;
      }
      if (rest !== "") throw new Error("its last line has no end");
    }
    try {
      const text = createGunzip({ chunkSize: 2 ** 20 }).setEncoding("utf8");
      await pipeline(
        await store.get(key),
        text,
        staying,
        createGzip({ level: constants.Z_BEST_SPEED }),
        createWriteStream(file, { mode: 0o600 }),
      ).catch((error: unknown) => {
        // A parser's message quotes the line.
        const reason = error instanceof SyntaxError ? "a line is not JSON" : describeError(error);
        throw new ConnectorError("transient", `The archive's file ${key} could not be searched: ${reason}`);
      });
      if (dropped > 0) await store.put(key, { file });
    } finally {
      await rm(file, { force: true });
    }
    this.dropped += dropped;
    this.#records.set(key, kept);
  }

  /** Goes by the files and not by what was dropped, since an earlier run may have been killed in between. */
  async #recount(store: Store, key: string): Promise<void> {
    const manifest = (await json(await store.get(key))) as Manifest;
    const files = manifest.files.map((file) => ({ ...file, records: this.#records.get(file.key) ?? file.records }));
    if (files.some(({ records }, index) => records !== manifest.files[index]?.records))
      await store.put(key, { text: manifestText({ ...manifest, files }) });
    this.#settled.add(key);
  }
}
