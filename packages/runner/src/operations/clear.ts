import { randomUUID } from "node:crypto";
import { describeError } from "connector/contracts";
import { JobHistory, type StoredCommand } from "connector/project";
import { Connection, type ConnectionOptions } from "../connection.js";
import { assertOwner, commandOf, type Event, type Intent } from "../lifecycle/index.js";
import { openArchive } from "../open-archive.js";
import { retrying } from "../run/retrying.js";
import { sweepWorkspaces } from "../run/workspace.js";
import { commit } from "../tables/commit.js";
import { assertNoRival } from "../tables/rivals.js";
import { storedStreams } from "../tables/stored-streams.js";
import type { Table } from "../tables/table.js";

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
    let archiveFiles = 0;
    // After the tables, so that no job goes on adding files.
    const { jobId, changed } = await changeTables(
      connection,
      "clear",
      (job) => ({ kind: "clear", job }),
      async (cleared) => {
        for (const stream of await connection.selectedStreams()) sweepWorkspaces(connection, stream);
        archiveFiles = await eraseArchive(connection, cleared);
        await (await connection.destination()).scrub(
          cleared.flatMap(({ table }) => (table.tables.has(table.name) ? table.name : [])),
        );
      },
    );
    return {
      jobId,
      streams: changed.map(({ stream, table, removed }) => ({
        stream,
        table: table.name,
        generation: table.state.table.generation,
        removed,
      })),
      archiveFiles,
    };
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
  return Connection.use(options, async (connection) => {
    const { jobId, changed } = await changeTables(connection, "refresh --abandon", () => ({ kind: "abandon" }));
    const streams = changed.flatMap(({ stream, table, intent }) =>
      intent ? { stream, table: table.name, abandoned: commandOf(intent) } : [],
    );
    return { jobId, streams };
  });
}

type OwnedTable = { stream: string; table: Table };
/** `intent` is the one that it had before. */
type ChangedTable = OwnedTable & { intent: Intent | null; removed: number };

async function ownedTables(connection: Connection): Promise<OwnedTable[]> {
  const owned: OwnedTable[] = [];
  for (const { stream, tableName, table, foreign } of await storedStreams(connection)) {
    const state = table?.state ?? foreign;
    if (!state) continue;
    const owner = { connection: connection.name, source: await connection.sourceIdentity(), stream };
    assertOwner(tableName, state.table.owner, { owner, spell: connection.spell });
    if (table) owned.push({ stream, table });
  }
  const unclaimed = owned.filter(({ table }) => table.state.table.owner && !table.state.table.owner.connection);
  await assertNoRival(
    connection,
    unclaimed.map(({ table }) => table.name),
  );
  return owned;
}

/** Commits one event to each table, all together, whatever other jobs are doing. */
async function changeTables(
  connection: Connection,
  command: StoredCommand,
  eventOf: (jobId: string) => Event,
  afterwards?: (changed: OwnedTable[]) => Promise<void>,
): Promise<{ jobId: string; changed: ChangedTable[] }> {
  const destination = await connection.destination();
  const history = new JobHistory(connection.ledger, connection.name);
  const jobId = randomUUID();
  history.startJob(jobId, command);
  try {
    const changed = await retrying(connection, async () => {
      const updates = [];
      for (const { stream, table } of await ownedTables(connection)) {
        const transition = table.advance(eventOf(jobId));
        const erase = transition.write?.steps.find((step) => step.kind === "erase");
        const removed = (erase && (await destination.measure(table, erase))?.removed) ?? 0;
        if (transition.write) updates.push({ stream, table, transition, intent: table.state.intent, erase, removed });
      }
      await commit(destination, jobId, updates);
      return updates;
    });
    for (const { stream, table, erase, removed } of changed) {
      if (erase) history.recordRemoval(jobId, stream, removed, table.state.table.generation);
      await table.dropLeftovers(destination);
    }
    await afterwards?.(changed);
    history.endJob(jobId, "succeeded");
    return { jobId, changed };
  } catch (error) {
    history.endJob(jobId, "failed", describeError(error));
    throw error;
  }
}
