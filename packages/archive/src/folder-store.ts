import { createReadStream, existsSync } from "node:fs";
import { mkdir, readdir, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative, sep } from "node:path";
import type { Store } from "./store.js";

export function folderStore(root: string): Store {
  return {
    async put(key, contents) {
      const path = join(root, key);
      const partial = join(dirname(path), `.${basename(path)}.partial`);
      await mkdir(dirname(path), { recursive: true });
      await writeFile(partial, "file" in contents ? createReadStream(contents.file) : contents.text, { flush: true });
      await rename(partial, path);
    },
    get: async (key) => createReadStream(join(root, key)),
    async list(folder) {
      if (!existsSync(join(root, folder))) return [];
      const entries = await readdir(join(root, folder), { recursive: true, withFileTypes: true });
      return entries
        .filter((entry) => entry.isFile())
        .map(({ parentPath, name }) => relative(root, join(parentPath, name)).replaceAll(sep, "/"));
    },
    async remove(keys) {
      for (const key of keys) await rm(join(root, key), { force: true });
    },
    close() {},
  };
}
