import { randomUUID } from "node:crypto";
import { describeError, type RemovingStep } from "connector/contracts";
import { JobHistory } from "connector/project";
import { Connection, type ConnectionOptions } from "../connection.js";
import { assertNoRival, assertOwner } from "../lifecycle/owner.js";
import { commandOf, liveContents, released, usesTempTable } from "../lifecycle/state.js";
import { openArchive } from "../open-archive.js";
import { retrying } from "../run/retrying.js";
import { storedStreams } from "../tables/stored-streams.js";
import { commitUpdates, type Table, type Update } from "../tables/table.js";

export interface ClearOptions extends ConnectionOptions {
  /** Is shown what would be erased, and throws to prevent it. */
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
    const { jobId, changed } = await changeTables(connection, "clear", clearing, async (cleared) => {
      archiveFiles = await eraseArchive(connection, cleared);
      await (await connection.destination()).scrub();
    });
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

function clearing(table: Table, job: string): Change {
  const generation = table.state.table.generation + 1;
  const completed = [{ generation, madeBy: "clear" as const, job, finishedAt: Date.now() }];
  const cleared = released(table.state);
  return {
    next: { ...cleared, table: { ...cleared.table, generation, completed } },
    steps: table.tables.has(table.name) ? [{ kind: "erase" }] : [],
  };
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
    const commands = new Map<string, string>();
    const { jobId, changed } = await changeTables(connection, "refresh --abandon", ({ name, state }) => {
      if (!state.intent) return undefined;
      commands.set(name, commandOf(state.intent));
      const at = Math.max(state.live.at ?? 0, usesTempTable(state.intent) ? 0 : (state.intent.at ?? 0)) || undefined;
      return { next: { live: { ...state.live, at, contents: liveContents(state) }, intent: null }, steps: [] };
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
type Change = { next: Update["next"]; steps: RemovingStep[] };

async function ownedTables(connection: Connection): Promise<OwnedTable[]> {
  const owned: OwnedTable[] = [];
  for (const { stream, tableName, table, foreign } of await storedStreams(connection)) {
    const state = table?.state ?? foreign;
    if (!state) continue;
    const wanted = { connection: connection.name, source: await connection.sourceIdentity(), stream };
    assertOwner(connection, tableName, state.table.owner, wanted);
    if (table) owned.push({ stream, table });
  }
  const unclaimed = owned.filter(({ table }) => table.state.table.owner && !table.state.table.owner.connection);
  await assertNoRival(
    connection,
    unclaimed.map(({ table }) => table.name),
  );
  return owned;
}

/** Commits one change to each table, all together, whatever other runs are doing. */
async function changeTables(
  connection: Connection,
  command: string,
  change: (table: Table, jobId: string) => Change | undefined,
  afterwards?: (changed: OwnedTable[]) => Promise<void>,
): Promise<{ jobId: string; changed: (OwnedTable & { removed: number })[] }> {
  const destination = await connection.destination();
  const history = new JobHistory(connection.ledger, connection.name);
  const jobId = randomUUID();
  history.startJob(jobId, command);
  try {
    const changed = await retrying(connection, async () => {
      const updates = (await ownedTables(connection)).flatMap((owned) => {
        const update = change(owned.table, jobId);
        return update ? [{ ...owned, ...update, lanes: "both" as const, removed: 0 }] : [];
      });
      for (const update of updates)
        for (const step of update.steps)
          update.removed += (await destination.measure(update.table, step))?.removed ?? 0;
      await commitUpdates(destination, jobId, updates);
      return updates;
    });
    for (const { stream, table, steps, removed } of changed) {
      if (steps.length > 0) history.recordRemoval(jobId, stream, removed, table.state.table.generation);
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
