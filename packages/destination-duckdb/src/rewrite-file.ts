import { chmod, chown, mkdir, open, readdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { quoteIdentifier, quoteLiteral } from "connector/warehouse";

const COPY = "_connector_copy";
const HEADER_BYTES = 3 * 4096;

/** What a database holds besides its rows, by catalog function. */
const DEFINITIONS: Record<string, string> = {
  duckdb_schemas: "comment",
  duckdb_tables: "sql, comment",
  duckdb_columns: "table_name, column_name, comment",
  duckdb_views: "sql, comment",
  duckdb_indexes: "sql, comment",
  duckdb_sequences: "sql, comment",
  duckdb_triggers: "sql, comment",
  duckdb_types: "type_name, comment",
  duckdb_functions: "function_name, parameters, macro_definition, comment",
};

/**
 * Replaces the file by a copy of its contents, as DuckDB overwrites nothing that it deletes. Until one rename, the
 * old file is whole. The connection must be new, and be closed afterwards: it locks both files until then.
 */
export async function rewriteFile(connection: DuckDBConnection, path: string): Promise<void> {
  const folder = `${path}.rewrite`;
  const copy = join(folder, "copy.duckdb");
  await rm(folder, { recursive: true, force: true });
  await removeSpills(`${path}.tmp`);
  // Nobody else may open the copy before it has the file's permissions.
  await mkdir(folder, { mode: 0o700 });
  try {
    const original = await copyDatabase(connection, copy);
    await copyAccess(path, copy);
    const old = await open(path, "r+");
    try {
      await rename(copy, path);
      await syncFolder(dirname(path));
      // A program that has opened the old file but not yet locked it must fail, and not write to a deleted file.
      if ((await old.stat()).nlink === 0) await old.write(Buffer.alloc(HEADER_BYTES), 0, HEADER_BYTES, 0);
      // Closing the old file removes the log, whose name both share, so do it while the new file is still locked.
      await connection.run(`DETACH ${quoteIdentifier(original)}`);
    } finally {
      await old.close();
    }
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Leaves the connection in the copy, and returns the original's name. */
async function copyDatabase(connection: DuckDBConnection, copy: string): Promise<string> {
  const [[name, version, blockSize]] = (await rowsOf(
    connection,
    `SELECT database_name, rtrim(tags['storage_version'], '+'), block_size
     FROM duckdb_databases() JOIN pragma_database_size() USING (database_name) WHERE database_name = current_database()`,
  )) as [[string, string, string]];
  // A log that outlived the rename would be replayed into the copy.
  await connection.run("CHECKPOINT");
  // The oldest format is given as a range of versions.
  const [oldest = ""] = version.split(" ");
  await connection.run(
    `ATTACH ${quoteLiteral(copy)} AS ${COPY} (STORAGE_VERSION ${quoteLiteral(oldest)}, BLOCK_SIZE ${blockSize})`,
  );
  await connection.run(`COPY FROM DATABASE ${quoteIdentifier(name)} TO ${COPY}`);
  await connection.run(`USE ${COPY}`);
  // COPY leaves triggers out.
  for (const [sql] of await rowsOf(
    connection,
    `SELECT sql FROM duckdb_triggers() WHERE database_name = ${quoteLiteral(name)}`,
  ))
    await connection.run(sql as string);
  await connection.run(`CHECKPOINT ${COPY}`);
  if ((await contentsOf(connection, name)) !== (await contentsOf(connection, COPY)))
    throw new Error("DuckDB's copy of it differs from the original");
  return name;
}

/** A database's definitions, and the number of rows in each table. */
async function contentsOf(connection: DuckDBConnection, database: string): Promise<string> {
  const list = (from: string, columns: string): Promise<unknown[][]> =>
    rowsOf(
      connection,
      `SELECT schema_name, ${columns} FROM ${from}() WHERE database_name = ${quoteLiteral(database)} ORDER BY ALL`,
    );
  const contents: unknown[] = [];
  for (const [from, columns] of Object.entries(DEFINITIONS)) contents.push(await list(from, columns));
  for (const names of (await list("duckdb_tables", "table_name")) as string[][])
    contents.push(
      await rowsOf(connection, `SELECT count(*) FROM ${[database, ...names].map(quoteIdentifier).join(".")}`),
    );
  return JSON.stringify(contents);
}

async function rowsOf(connection: DuckDBConnection, sql: string): Promise<unknown[][]> {
  return (await connection.runAndReadAll(sql)).getRowsJson();
}

/** What a killed process had spilled to disk. */
async function removeSpills(folder: string): Promise<void> {
  for (const name of await readdir(folder).catch(() => []))
    if (name.startsWith("duckdb_temp_")) await rm(join(folder, name), { force: true });
}

async function copyAccess(from: string, to: string): Promise<void> {
  const { mode, uid, gid } = await stat(from);
  // Only root can give a file away. Anyone else who may write to it does so through its group.
  await chown(to, uid, gid).catch(() => chown(to, -1, gid));
  await chmod(to, mode);
}

async function syncFolder(path: string): Promise<void> {
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}
