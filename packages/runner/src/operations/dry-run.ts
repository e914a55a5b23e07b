import { failureKind, type StreamRequest, type TableChange } from "connector/contracts";
import { isoTime } from "connector/time";
import { Connection } from "../connection.js";
import { type Event, type Next, type Transition, tempTableOf, type Work, type Write } from "../lifecycle/index.js";
import { unseal } from "../privacy/sealed-state.js";
import type { Table } from "../tables/table.js";
import { openForSync } from "./inspect.js";
import { pastTime, type SyncOptions } from "./sync.js";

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
    const destination = await connection.destination();
    const opened = await openForSync(connection, { margins: options, asOf: pastTime(options.asOf) });
    const dryRuns = opened.map(async ({ table, work, findings }): Promise<DryRun> => {
      const next = rehearse(table, { kind: "start", work, findings }).next as Extract<Next, { kind: "read" }>;
      const change = changeOf(table, work, next, destination.traits.quote);
      const temp = work.lane === "refresh" ? tempTableOf(table.name, table.state) : undefined;
      const ranges = await rangesToRead(connection, next.read.request);
      const [first, last] = [ranges?.[0], ranges?.at(-1)];
      return {
        stream: work.plan.stream,
        table: table.name,
        ranges,
        window: first && last ? { from: first.from, to: last.to } : null,
        notes: findings.notes,
        statements: destination.explain({ jobId: work.job, changes: [change] }, temp),
      };
    });
    return Promise.all(dryRuns);
  });
}

const rehearse = (table: Table, event: Event): Transition =>
  table.advance(event, { now: Date.now(), newId: () => "ID" });

/** The steps of a sync's load and of its publishing, as if they were one commit. */
function changeOf(table: Table, work: Work, first: Extract<Next, { kind: "read" }>, quote: '"' | "'"): TableChange {
  const load = {
    files: [{ path: "SPOOL_FILE.csv", rows: 0, longestRow: 0, quote }],
    hasNullKeys: false,
    hasDeletes: false,
  };
  const write = rehearse(table, { kind: "checkpoint", work, read: first.read, isLast: true, load }).write as Write;
  let next: Next = first;
  while (next.kind === "read" || next.kind === "catch-up")
    next = rehearse(table, { kind: "complete", work, next }).next as Next;
  const steps = next.kind === "publish" && next.removal ? [...write.steps, next.removal] : write.steps;
  return table.change(table.state, {
    ...write,
    steps,
    tokens: write.tokens === "live" && table.saved ? "live" : "both",
  });
}

async function rangesToRead(connection: Connection, request: StreamRequest): Promise<Window[] | null> {
  const state = unseal(connection, request.stream, request.state);
  const source = await connection.source();
  const ranges = await source.rangesToRead?.({ ...request, state }).catch((error: unknown) => {
    // The sync would skip a stream that the account lacks.
    if (failureKind(error) !== "unavailable") throw error;
  });
  return ranges?.map(([from, to]) => ({ from: isoTime(from), to: isoTime(to) })) ?? null;
}
