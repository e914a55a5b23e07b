import { randomUUID } from "node:crypto";
import { failureKind, type Step, tempTableName } from "connector/contracts";
import { isoTime } from "connector/time";
import { Connection } from "../connection.js";
import { requestFor } from "../lifecycle/reads.js";
import type { State } from "../lifecycle/state.js";
import { type StreamPlan, withMargins } from "../plan.js";
import { unseal } from "../privacy/sealed-state.js";
import { openForSync } from "./inspect.js";
import { type SyncOptions, syncOperation } from "./sync.js";

interface Window {
  from: string;
  to: string;
}

export interface DryRun {
  stream: string;
  table: string;
  /** The ranges of time that would be read, oldest first. Null without a window cursor, or if they cannot be known. */
  ranges: Window[] | null;
  /** From the start of the first to the end of the last. */
  window: Window | null;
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
    const dryRuns = opened.map(async ({ table, plan, notes }): Promise<DryRun> => {
      const replaces = plan.strategy === "full_refresh";
      const temp = replaces ? tempTableName(table.name, "ID") : undefined;
      const generation = table.state.table.generation + Number(replaces);
      const file = { path: "SPOOL_FILE.csv", rows: 0, longestRow: 0, quote: destination.traits.quote };
      const load = { files: [file], hasNullKeys: false, hasDeletes: false };
      const steps: Step[] = [{ kind: "load", into: temp ?? table.name, load, generation }];
      if (temp) steps.push({ kind: "swap", from: temp, generation, sameKey: true, carried: [], blank: [] });
      const change = table.change({ lanes: replaces || !table.saved ? "both" : "live", next: {}, steps });
      const ranges = await rangesToRead(connection, withMargins(plan, options), table.state, now);
      const [first, last] = [ranges?.[0], ranges?.at(-1)];
      return {
        stream: plan.stream,
        table: table.name,
        ranges,
        window: first && last ? { from: first.from, to: last.to } : null,
        notes,
        statements: destination.explain({ jobId, changes: [change] }, temp),
      };
    });
    return Promise.all(dryRuns);
  });
}

async function rangesToRead(
  connection: Connection,
  plan: StreamPlan,
  { live, intent }: State,
  now: number,
): Promise<Window[] | null> {
  const interrupted = intent?.mode === "full_refresh" && !intent.complete ? intent.cursor : null;
  const state = unseal(connection, plan.stream, plan.strategy === "full_refresh" ? interrupted : live.cursor);
  const source = await connection.source();
  const ranges = await source.rangesToRead?.(requestFor({ plan }, state, { now })).catch((error: unknown) => {
    // The sync would skip a stream that the account lacks.
    if (failureKind(error) !== "unavailable") throw error;
  });
  return ranges?.map(([from, to]) => ({ from: isoTime(from), to: isoTime(to) })) ?? null;
}
