import { JobHistory, type JobRecord } from "connector/project";
import { isoTime } from "connector/time";
import { Connection, type ConnectionOptions } from "../connection.js";
import { futureReach } from "../lifecycle/clock.js";
import { inspectColumns, loadedFields, lossOf } from "../lifecycle/damage.js";
import { commandOf, currentUntil } from "../lifecycle/state.js";
import { type StoredStream, storedStreams } from "../tables/stored-streams.js";

export interface StreamStatus {
  stream: string;
  table: string;
  generation: number | null;
  position: string | null;
  /** When a read last completed. */
  syncedAt: string | null;
  /** Never loaded, further behind than the stream's `stale_after`, or with a `problem`. */
  stale: boolean;
  /** Dropped or emptied. */
  tableIsGone: boolean;
  /** Why the table cannot be trusted as it is. */
  problem: string | null;
  unfinished: {
    command: string;
    generation: number;
    startedAt: string;
    position: string | null;
    readComplete: boolean;
  } | null;
}

export interface Status {
  connection: string;
  streams: StreamStatus[];
  /** What this state folder's runs have sent to each rate-limited API this month. */
  requests: { api: string; month: string; requests: number; quota: number | null }[];
}

export function status(options: ConnectionOptions): Promise<Status> {
  return Connection.use(options, async (connection) => {
    const jobs = new JobHistory(connection.ledger, connection.name);
    const streams = (await storedStreams(connection)).map((stored): StreamStatus => {
      const { stream, tableName, table } = stored;
      const { live, intent, table: shared } = table?.state ?? {};
      // A sync that finds nothing writes nothing to the destination, so only the ledger knows of it.
      const syncedAt = live?.synced && Math.max(live.synced.at, jobs.lastSync(stream) ?? 0);
      const coveredUntil = Math.min(syncedAt ?? 0, (table && currentUntil(table.state)) ?? Infinity);
      const tableIsGone = table !== undefined && lossOf(tableName, table.state, table) !== undefined;
      const problem = problemOf(stored);
      return {
        stream,
        table: tableName,
        generation: shared?.generation ?? null,
        position: live?.position ?? null,
        syncedAt: syncedAt ? isoTime(syncedAt) : null,
        stale:
          problem !== null || !syncedAt || Date.now() - coveredUntil > connection.streamSettings(stream).stale_after,
        tableIsGone,
        problem,
        unfinished: intent
          ? {
              command: commandOf(intent),
              generation: intent.generation,
              startedAt: isoTime(intent.startedAt),
              position: intent.position ?? null,
              readComplete: intent.complete,
            }
          : null,
      };
    });
    return { connection: connection.name, streams, requests: await monthlyRequests(connection) };
  });
}

function problemOf({ tableName, table, foreign }: StoredStream): string | null {
  if (foreign) return `the table ${tableName} belongs to the connection ${foreign.table.owner?.connection}`;
  if (!table) return null;
  const { state } = table;
  const loss = lossOf(tableName, state, table);
  if (loss) return state.table.shape.write === "historical" ? loss : `${loss}, so the next sync starts over`;
  const catalog = table.hasRows ? table.tables.get(tableName) : undefined;
  const damage =
    state.table.damage ?? (catalog && inspectColumns(loadedFields(state.table), state.table, catalog).damage);
  if (damage) return damage.what;
  const reach = futureReach(state, Date.now()).live;
  return reach ? `the last run's clock stood at ${isoTime(reach)}, which is in the future` : null;
}

async function monthlyRequests(connection: Connection): Promise<Status["requests"]> {
  const counts = connection.ledger.monthlyRequests();
  if (counts.length === 0) return [];
  // Only the source knows its APIs and their quotas, but `status` must also work where its credentials are not.
  const isOpen = await connection.source().then(Boolean, () => false);
  return counts
    .filter(({ api }) => !isOpen || connection.budgets.has(api))
    .map((count) => ({ ...count, quota: connection.budgets.get(count.api) ?? null }));
}

/** The latest jobs with their attempts, newest first. */
export function history(options: ConnectionOptions & { limit?: number }): Promise<JobRecord[]> {
  return Connection.use(options, async (connection) => {
    const streams = options.streams?.length ? await connection.selectedStreams() : [];
    return new JobHistory(connection.ledger, connection.name).jobs(options.limit ?? 20, streams);
  });
}
