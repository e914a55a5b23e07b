import type { Readable } from "node:stream";

/** Files by key, where a key's parts are joined by `/`. A file appears whole or not at all. */
export interface Store {
  put(key: string, contents: { file: string } | { text: string }): Promise<void>;
  get(key: string): Promise<Readable>;
  /** Every key in a folder, which ends in `/`, and below it. */
  list(folder: string): Promise<string[]>;
  remove(keys: string[]): Promise<void>;
  close(): void;
}
