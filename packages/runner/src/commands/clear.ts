import { randomUUID } from "node:crypto";
import { describeError } from "connector/core";
import { Connection, type ConnectionOptions } from "../connection.js";
import { retrying } from "../jobs/retrying.js";
import { JobHistory } from "../ledger/job-history.js";
import { openArchive } from "../open-archive.js";
import { assertOwner } from "../tables/open-tables.js";
import { commandOf, newId } from "../tables/state.js";
import { type StoredStream, storedStreams } from "../tables/stored-streams.js";
import { commitUpdates, type Table, type Update } from "../tables/table.js";

export interface ClearOptions extends ConnectionOptions {
  /** Is shown what would be erased, and throws to prevent it. */
  confirm?(doomed: { tables: { stream: string; table: string; rows: number }[]; archive?: string }): Promise<void>;
}

export interface ClearResult {
  jobId: string;
  streams: { stream: string; table: string; generation: number }[];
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
    const { jobId, changed } = await changeTables(connection, "clear", (table, job) => {
      const generation = table.state.table.generation + 1;
      const completed = [{ generation, madeBy: "clear" as const, job, finishedAt: Date.now() }];
      return {
        next: {
          table: { ...table.state.table, owner: null, epoch: newId(), generation, completed, finished: undefined },
          live: { cursor: null },
          intent: null,
        },
        steps: table.tables.has(table.name) ? [{ kind: "erase" }] : [],
      };
    });
    // After the tables, so that no job goes on adding files.
    const archive = openArchive(connection);
    let archiveFiles = 0;
    for (const stream of archive ? await connection.selectedStreams() : [])
      archiveFiles += (await retrying(connection, async () => archive?.erase(stream))) ?? 0;
    await (await connection.destination()).scrub();
    return {
      jobId,
      streams: changed.map(({ stream, table }) => ({
        stream,
        table: table.name,
        generation: table.state.table.generation,
      })),
      archiveFiles,
    };
  });
}

/** Drops unfinished refreshes and backfills. Rows that a Retain has already loaded stay. */
export function abandon(options: ConnectionOptions): Promise<AbandonResult> {
  return Connection.use(options, async (connection) => {
    const commands = new Map<string, string>();
    const { jobId, changed } = await changeTables(connection, "refresh --abandon", ({ name, state: { intent } }) => {
      if (!intent) return undefined;
      commands.set(name, commandOf(intent));
      return { next: { intent: null }, steps: [] };
    });
    return {
      jobId,
      streams: changed.map(({ stream, table }) => ({
        stream,
        table: table.name,
        abandoned: commands.get(table.name) as string,
      })),
    };
  });
}

type OwnedTable = { stream: string; table: Table };

async function ownedTables(connection: Connection): Promise<OwnedTable[]> {
  const stored = (await storedStreams(connection)).filter(
    (each): each is Required<StoredStream> => each.table !== undefined,
  );
  for (const { stream, table } of stored)
    assertOwner(table.name, table.state, await connection.sourceIdentity(), stream);
  return stored;
}

/** Commits one change to each table, all together, whatever other runs are doing. */
async function changeTables(
  connection: Connection,
  command: string,
  change: (table: Table, jobId: string) => Pick<Update, "next" | "steps"> | undefined,
): Promise<{ jobId: string; changed: OwnedTable[] }> {
  const destination = await connection.destination();
  const history = new JobHistory(connection.ledger, connection.name);
  const jobId = randomUUID();
  history.startJob(jobId, command);
  try {
    const changed = await retrying(connection, async () => {
      const updates = (await ownedTables(connection)).flatMap((owned) => {
        const update = change(owned.table, jobId);
        return update ? [{ ...owned, ...update, lanes: "both" as const }] : [];
      });
      await commitUpdates(destination, jobId, updates);
      return updates;
    });
    for (const { table } of changed) await table.dropLeftovers(destination);
    history.endJob(jobId, "succeeded");
    return { jobId, changed };
  } catch (error) {
    history.endJob(jobId, "failed", describeError(error));
    throw error;
  }
}
