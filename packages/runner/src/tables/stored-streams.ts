import type { StoredTable } from "connector/contracts";
import type { Connection } from "../connection.js";
import { isPlaceholder, type State } from "../lifecycle/index.js";
import { tableOf } from "../plan.js";
import { decodeState } from "./state-row.js";
import { Table } from "./table.js";

export interface StoredStream {
  stream: string;
  tableName: string;
  /** Undefined until the stream's first write, and if the table is another connection's. */
  table?: Table;
  /** The state of a table that is another connection's. */
  foreign?: State;
}

/** The given, or else the selected, streams as the destination alone knows them, for commands that read no records. */
export async function storedStreams(connection: Connection, names?: string[]): Promise<StoredStream[]> {
  const destination = await connection.destination();
  const streams = (names ?? (await connection.selectedStreams())).map((stream) => ({
    stream,
    tableName: tableOf(connection, stream, destination.traits),
  }));
  const inspected = await destination.inspect(streams.map(({ tableName }) => tableName));
  return streams.map(({ stream, tableName }) => {
    const stored = inspected.get(tableName) as StoredTable;
    const state: State | undefined = stored.state && decodeState(tableName, stored.state);
    if (state && isPlaceholder(state)) return { stream, tableName };
    if ((state?.table.owner?.connection ?? connection.name) !== connection.name)
      return { stream, tableName, foreign: state };
    return { stream, tableName, table: state && new Table(tableName, { ...stored, saved: state }, state) };
  });
}
