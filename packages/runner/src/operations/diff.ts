import { ConfigError, type Destination, type Diff, type Preview } from "connector/contracts";
import { isoTime } from "connector/time";
import { Connection, type ConnectionOptions } from "../connection.js";
import { type CompletedGeneration, commandOf, pendingRemoval, tempTableOf, wasOvertaken } from "../lifecycle/index.js";
import { retrying } from "../run/retrying.js";
import { Conflict } from "../tables/commit.js";
import type { Table } from "../tables/table.js";
import { loadedTables } from "./generations.js";

type Finding =
  | { skipped: string }
  /** What publishing would do. `readAt` is when the refresh last read. If it `readsAgain`, the result may differ. */
  | ({ command: string; held: boolean; readAt: string; readsAgain: boolean; key: string[] } & Preview)
  | ({ generation: number; finishedAt: string } & Diff);

export type StreamDiff = { stream: string; table: string } & Finding;

/**
 * For a refresh that is held, or that the guard stopped: what publishing it would do. Otherwise the keys that the
 * latest finished Retain did not return, and those that only it returned.
 */
export async function diff(options: ConnectionOptions & { limit?: number }): Promise<StreamDiff[]> {
  const { limit = 20 } = options;
  if (!(Number.isSafeInteger(limit) && limit >= 0)) throw new ConfigError("--limit takes a whole number");
  return Connection.use(options, (connection) =>
    retrying(connection, async () => {
      const destination = await connection.destination();
      const streams: StreamDiff[] = [];
      for (const { stream, table } of await loadedTables(connection)) {
        const finding = (await ofUnpublished(destination, table, limit)) ?? (await ofRetain(destination, table, limit));
        streams.push({ stream, table: table.name, ...finding });
      }
      return streams;
    }),
  );
}

async function ofUnpublished(destination: Destination, stored: Table, limit: number): Promise<Finding | undefined> {
  const { name, state, tables } = stored;
  const { intent } = state;
  if (!intent) return undefined;
  const temp = tempTableOf(name, state);
  const command = commandOf(intent);
  if (temp && (!intent.complete || !tables.has(temp)))
    return { skipped: `\`connector ${command}\` has not read everything yet` };
  const filled = tables.get(temp ?? name);
  const columns = state.table.columns.filter((column) => filled?.has(column.name));
  const table = stored.withLayout({ ...intent.shape, columns, order: [] });
  const step = pendingRemoval(table);
  if (!step) return undefined;
  const readAt = intent.at ?? intent.startedAt;
  const preview = await destination.preview(table, step, { readAt, limit });
  if (!preview) throw new Conflict();
  return {
    command,
    held: intent.isHeld ?? false,
    readAt: isoTime(readAt),
    readsAgain: wasOvertaken(state, intent, intent.contract?.cursor !== undefined),
    key: intent.shape.key.map((column) => column.name),
    ...preview,
  };
}

async function ofRetain(destination: Destination, table: Table, limit: number): Promise<Finding> {
  const { completed, shape, windowed } = table.state.table;
  const { generation, madeBy, finishedAt, positionBefore } = completed.at(-1) as CompletedGeneration;
  if (shape.write === "append" && shape.key.length === 0)
    return { skipped: "its rows have no key; compare them with `connector generations --sum`" };
  if (madeBy !== "retain" || finishedAt === undefined)
    return { skipped: "no refresh is held, and there is no finished `connector refresh --retain` to judge by" };
  const isTimed = windowed && shape.cursor?.type === "timestamp";
  const cursorBefore = isTimed ? Date.parse(positionBefore ?? isoTime(0)) : undefined;
  const keys = await destination.diff(table, { generation, finishedAt, cursorBefore, limit });
  return { generation, finishedAt: isoTime(finishedAt), ...keys };
}
