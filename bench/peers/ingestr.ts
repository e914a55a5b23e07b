import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, extname, join } from "node:path";
import { globSync } from "tinyglobby";
import type { PeerCommand } from "./peers.js";

const COLUMNS =
  "id:bigint,customer:text,region:text,amount:decimal(38,9),day:date,updated_at:timestamp,paid:bool,note:text";

/** ingestr downloads a driver for DuckDB unless it finds one, so it is lent ours. */
function lendDuckDb(directory: string): void {
  const cwd = dirname(dirname(createRequire(import.meta.url).resolve("@duckdb/node-bindings")));
  const [library] = globSync("node-bindings-*/libduckdb.{so,dylib}", { cwd, absolute: true });
  if (!library) throw new Error(`Found no DuckDB library for ingestr in ${cwd}`);
  const manifest = ["manifest_version = 1", 'name = "DuckDB"', "[Driver]", 'entrypoint = "duckdb_adbc_init"'];
  writeFileSync(join(directory, "duckdb.toml"), [...manifest, `shared = ${JSON.stringify(library)}\n`].join("\n"));
}

/** Merges a file's sales by key. Its columns are declared, which spares ingestr a pass to infer them. */
export const ingestrCommand: PeerCommand = (input, destination, directory) => {
  lendDuckDb(directory);
  const options = {
    "source-uri": `${extname(input).slice(1)}://${input}`,
    "source-table": "sales",
    "dest-uri": destination.startsWith("postgres") ? `${destination}?sslmode=disable` : `duckdb:///${destination}`,
    "dest-table": "sales",
    "incremental-strategy": "merge",
    "primary-key": "id",
    "incremental-key": "updated_at",
    columns: COLUMNS,
    progress: "log",
  };
  const flags = Object.entries(options).map(([name, value]) => `--${name}=${value}`);
  return ["ingestr", "ingest", ...flags, "--no-inference", "--no-load-timestamp", "--yes"];
};
