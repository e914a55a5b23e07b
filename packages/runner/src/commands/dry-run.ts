import { randomUUID } from "node:crypto";
import { isoTime, type Step, tempTableName } from "connector/core";
import { Connection } from "../connection.js";
import { openForSync } from "./inspect.js";
import { type SyncOptions, syncOperation } from "./sync.js";

export interface DryRun {
  stream: string;
  table: string;
  /** The window that a stream with a window cursor would read. `from` is null for the source's start. */
  window: { from: string | null; to: string } | null;
  /** Changes to the table that the sync would announce. */
  notes: string[];
  /** Those of one commit, and of the swap where there is one. */
  statements: string[];
}

/** What a sync would do. It reads no records and writes nothing. */
export function dryRun(options: SyncOptions): Promise<DryRun[]> {
  return Connection.use(options, async (connection) => {
    const now = syncOperation(options).asOf ?? Date.now();
    const destination = await connection.destination();
    const jobId = randomUUID();
    const opened = await openForSync(connection, jobId);
    return opened.map(({ table, plan, notes }) => {
      const replaces = plan.strategy === "full_refresh";
      const temp = replaces ? tempTableName(table.name, "ID") : undefined;
      const generation = table.state.table.generation + Number(replaces);
      const file = { path: "SPOOL_FILE.csv", rows: 0, longestRow: 0, quote: destination.traits.quote };
      const load = { files: [file], hasNullKeys: false, hasDeletes: false };
      const steps: Step[] = [{ kind: "load", into: temp ?? table.name, load, generation }];
      if (temp) steps.push({ kind: "swap", from: temp, generation, sameKey: true, blank: [] });
      const change = table.change({ lanes: replaces || !table.saved ? "both" : "live", next: {}, steps });
      const position = replaces ? undefined : table.state.live.position;
      const window = (): DryRun["window"] => ({
        from: position ? isoTime(Date.parse(position) - plan.overlap) : null,
        to: isoTime(now - plan.buffer - (now % 1000)),
      });
      return {
        stream: plan.stream,
        table: table.name,
        window: plan.cursorKind === "window" ? window() : null,
        notes,
        statements: destination.explain({ jobId, changes: [change] }, temp),
      };
    });
  });
}
