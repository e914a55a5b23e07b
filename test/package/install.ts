import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));
const SQLITE = join(CHECKOUT, "node_modules/better-sqlite3");
const sqliteVersion = JSON.parse(readFileSync(join(SQLITE, "package.json"), "utf8")).version;

/** Runs a program as a user's shell would, without the variables that `npm run` has added. */
export async function run(directory: string, program: string, ...args: string[]) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(npm_|VITEST|NODE_ENV)/.test(name));
  const { stdout } = await promisify(execFile)(program, args, {
    cwd: directory,
    env: { ...Object.fromEntries(inherited), npm_config_better_sqlite3_local_prebuilds: process.env.PREBUILDS },
  });
  return stdout;
}

/** Compiling SQLite takes minutes. Its installer takes the checkout's binary instead, as a user's takes a download. */
export async function offerPrebuiltSqlite(folder: string) {
  const { platform, arch, versions } = process;
  const libc = platform === "linux" && !process.report.getReport().header.glibcVersionRuntime ? "musl" : "";
  const name = `better-sqlite3-v${sqliteVersion}-node-v${versions.modules}-${platform}${libc}-${arch}.tar.gz`;
  await run(SQLITE, "tar", "-czf", join(folder, name), "build/Release/better_sqlite3.node");
  process.env.PREBUILDS = folder;
}

export function emptyPackage(parent: string) {
  const directory = mkdtempSync(join(parent, "project-"));
  const overrides = { "better-sqlite3": sqliteVersion };
  writeFileSync(
    join(directory, "package.json"),
    JSON.stringify({ name: "warehouse-jobs", private: true, type: "module", overrides }),
  );
  return directory;
}
