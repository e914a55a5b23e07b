import { isoTime } from "connector/time";
import { Connection, type ConnectionOptions } from "../connection.js";
import type { Removal } from "../lifecycle/index.js";
import { changeTables } from "./change-tables.js";
import { recorded } from "./recorded.js";

export interface RestoreOptions extends ConnectionOptions {
  /** Brings back all that still waits, and not only what the last refresh or backfill removed. */
  all?: boolean;
}

export interface RestoreResult {
  jobId: string;
  /** Those that had something waiting. `restored` is null if the commit's reply was lost. */
  streams: {
    stream: string;
    table: string;
    restored: number | null;
    from: { command: string; at: string }[];
    stillWaiting: number;
  }[];
}

/** Brings back the rows that a refresh or backfill removed, in their old generation. It only adds. */
export function restore(options: RestoreOptions): Promise<RestoreResult> {
  const { all = false } = options;
  return Connection.use(options, (connection) =>
    recorded(connection, "restore", async (jobId, history) => {
      const changed = await changeTables(connection, jobId, (stream) => ({
        kind: "restore",
        keepFor: connection.streamSettings(stream).keep_removed,
        all,
      }));
      const streams = changed.flatMap(({ stream, table, before, tally }) => {
        const { removals = [], generation } = table.state.table;
        const isBack = ({ id, isRestored }: Removal): boolean =>
          !isRestored && removals.some((each) => each.id === id && each.isRestored);
        const from = (before.table.removals ?? [])
          .filter(isBack)
          .map(({ command, at }) => ({ command, at: isoTime(at) }));
        if (from.length === 0) return [];
        history.recordChange(jobId, stream, { rows: tally?.restored ?? 0, generation });
        const stillWaiting = removals.filter(({ isRestored }) => !isRestored).length;
        return { stream, table: table.name, restored: tally?.restored ?? null, from, stillWaiting };
      });
      return { jobId, streams };
    }),
  );
}
