import { Connection, type ConnectionOptions } from "../connection.js";
import { commandOf } from "../lifecycle/index.js";
import { openArchive } from "../open-archive.js";
import { retrying } from "../run/retrying.js";
import { sweepWorkspaces } from "../run/workspace.js";
import { changeTables, type OwnedTable, ownedTables } from "./change-tables.js";
import { recorded } from "./recorded.js";

export interface ClearOptions extends ConnectionOptions {
  /** Called with what would be erased. Throw to prevent it. */
  confirm?(doomed: { tables: { stream: string; table: string; rows: number }[]; archive?: string }): Promise<void>;
}

export interface ClearResult {
  jobId: string;
  streams: { stream: string; table: string; generation: number; removed: number }[];
  archiveFiles: number;
}

export interface AbandonResult {
  jobId: string;
  streams: { stream: string; table: string; abandoned: string }[];
}

/** Erases the streams' rows and cursors, and stops any job that is loading them. It starts no sync. */
export function clear(options: ClearOptions): Promise<ClearResult> {
  return Connection.use(options, async (connection) => {
    if (options.confirm) {
      const destination = await connection.destination();
      const tables = [];
      for (const { stream, table } of await ownedTables(connection)) {
        tables.push({
          stream,
          table: table.name,
          rows: table.tables.has(table.name) ? await destination.countRows(table.name) : 0,
        });
      }
      const archive = connection.settings.archive?.url;
      if (tables.length > 0 || archive) await options.confirm({ tables, archive });
    }
    return recorded(connection, "clear", async (jobId, history) => {
      const cleared = await changeTables(connection, jobId, () => ({ kind: "clear", job: jobId }));
      const streams = cleared.map(({ stream, table, removed }) => ({
        stream,
        table: table.name,
        generation: table.state.table.generation,
        removed,
      }));
      const existing = streams.filter((_, index) => cleared[index]?.table.tables.has(cleared[index].table.name));
      for (const { stream, removed, generation } of existing)
        history.recordChange(jobId, stream, { removed, generation });
      for (const stream of await connection.selectedStreams()) sweepWorkspaces(connection, stream);
      // After the tables, so that no job goes on adding files.
      const archiveFiles = await eraseArchive(connection, cleared);
      await (await connection.destination()).scrub(existing.map(({ table }) => table));
      return { jobId, streams, archiveFiles };
    });
  });
}

/** Returns how many files there were. */
async function eraseArchive(connection: Connection, cleared: OwnedTable[]): Promise<number> {
  let files = 0;
  for (const stream of connection.settings.archive ? await connection.selectedStreams() : []) {
    const former = cleared.find((each) => each.stream === stream)?.table.state.table.formerNames ?? [];
    for (const names of [{ connection: connection.name, stream }, ...former]) {
      const archive = openArchive(connection, names.connection);
      files += (await retrying(connection, async () => archive?.erase(names.stream))) ?? 0;
    }
  }
  return files;
}

/** Drops unfinished refreshes and backfills. Rows that a Retain has already loaded stay. */
export function abandon(options: ConnectionOptions): Promise<AbandonResult> {
  return Connection.use(options, (connection) =>
    recorded(connection, "refresh --abandon", async (jobId) => {
      const changed = await changeTables(connection, jobId, () => ({ kind: "abandon" }));
      const streams = changed.flatMap(({ stream, table, before: { intent } }) =>
        intent ? { stream, table: table.name, abandoned: commandOf(intent) } : [],
      );
      return { jobId, streams };
    }),
  );
}
