import { waitingTableName } from "connector/contracts";
import { JobHistory, type JobRecord } from "connector/project";
import { isoTime } from "connector/time";
import { Connection, type ConnectionOptions } from "../connection.js";
import {
  commandOf,
  currentUntil,
  futureReach,
  inspectColumns,
  loadedFields,
  lossOf,
  tempTableOf,
  unexpired,
} from "../lifecycle/index.js";
import { type StoredStream, storedStreams } from "../tables/stored-streams.js";

/** What a table's state says about its stream. `connector/report` judges the stream's health from these. */
export interface StreamFacts {
  stream: string;
  table: string;
  generation: number | null;
  position: string | null;
  /** When a completed read was last committed, in epoch milliseconds. */
  syncedAt?: number;
  /** Until when the position counts as current, in epoch milliseconds. Only a window cursor has one. */
  currentUntil?: number;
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
    /** Whether it waits for `refresh --publish`. */
    held: boolean;
    /** The table that it loads beside the live one, if any. */
    table: string | null;
  } | null;
  /** What `restore` can bring back, oldest first. */
  restorable: { command: string; at: string; until: string; table: string }[];
}

/** Of the selected streams. Where the configuration lists streams, the source is not opened. */
export async function streamFacts(connection: Connection): Promise<StreamFacts[]> {
  return (await storedStreams(connection)).map((stored) => {
    const { stream, tableName, table } = stored;
    const { live, intent, table: shared } = table?.state ?? {};
    const keepFor = connection.streamSettings(stream).keep_removed;
    const waiting = (unexpired(shared?.removals, keepFor, Date.now()) ?? []).filter(({ isRestored }) => !isRestored);
    return {
      stream,
      table: tableName,
      generation: shared?.generation ?? null,
      position: live?.position ?? null,
      syncedAt: live?.synced?.at,
      currentUntil: table && currentUntil(table.state),
      tableIsGone: table !== undefined && lossOf(tableName, table.state, table) !== undefined,
      problem: problemOf(stored),
      unfinished: intent
        ? {
            command: commandOf(intent),
            generation: intent.generation,
            startedAt: isoTime(intent.startedAt),
            position: intent.position ?? null,
            readComplete: intent.complete,
            held: intent.isHeld ?? false,
            table: (table && tempTableOf(tableName, table.state)) ?? null,
          }
        : null,
      restorable: waiting.map(({ id, command, at }) => ({
        command,
        at: isoTime(at),
        until: isoTime(at + keepFor),
        table: waitingTableName(tableName, id),
      })),
    };
  });
}

export function problemOf({ tableName, table, foreign }: StoredStream): string | null {
  if (foreign) return `the table ${tableName} belongs to the connection ${foreign.table.owner?.connection}`;
  if (!table) return null;
  const { state } = table;
  if (state.table.copy) return `\`connector copy --from ${state.table.copy.from}\` is unfinished`;
  const loss = lossOf(tableName, state, table);
  if (loss) return state.table.shape.write === "historical" ? loss : `${loss}, so the next sync starts over`;
  const catalog = table.hasRows ? table.tables.get(tableName) : undefined;
  const damage =
    state.table.damage ?? (catalog && inspectColumns(loadedFields(state.table), state.table, catalog).damage);
  if (damage) return damage.what;
  const reach = futureReach(state, Date.now()).live;
  return reach ? `the last run's clock stood at ${isoTime(reach)}, which is in the future` : null;
}

/** The latest jobs with their attempts, newest first. */
export function history(options: ConnectionOptions & { limit?: number }): Promise<JobRecord[]> {
  return Connection.use(options, async (connection) => {
    const streams = options.streams?.length ? await connection.selectedStreams() : [];
    return new JobHistory(connection.ledger, connection.name).jobs(options.limit ?? 20, streams);
  });
}
