import { describeError } from "connector/contracts";
import { JobHistory } from "connector/project";
import { Connection, type ConnectionOptions, type StreamFacts, streamFacts } from "connector/runner";
import { Agenda } from "connector/scheduler";
import { isoTime } from "connector/time";
import { type Health, healthOf, isStale } from "./health.js";

export interface StreamStatus extends Omit<StreamFacts, "syncedAt" | "currentUntil"> {
  /** When a read last completed. */
  syncedAt: string | null;
  health: Health;
  /** Never loaded, further behind than the stream's `stale_after`, or with a `problem`. */
  stale: boolean;
}

export interface Status {
  connection: string;
  streams: StreamStatus[];
  /** What this state folder's runs have sent to each rate-limited API this month. */
  requests: { api: string; month: string; requests: number; quota: number | null }[];
  /** What could not be taken into account. */
  notes: string[];
}

/** Works without the source's credentials, and without the variables of the schedules. */
export function status(options: ConnectionOptions): Promise<Status> {
  return Connection.use(options, async (connection) => {
    const notes: string[] = [];
    const agenda = await Agenda.read(options.config).catch((error: unknown) => {
      notes.push(`No stream is shown as late, since the schedules could not be read: ${describeError(error)}`);
      return undefined;
    });
    const streams = (await streamFacts(connection)).map((facts) => streamStatus(connection, agenda, facts));
    return { connection: connection.name, streams, requests: await monthlyRequests(connection), notes };
  });
}

function streamStatus(connection: Connection, agenda: Agenda | undefined, facts: StreamFacts): StreamStatus {
  const { stream } = facts;
  const now = Date.now();
  const jobs = new JobHistory(connection.ledger, connection.name);
  const dueTicks = agenda
    ?.syncsOf(connection.name, stream)
    .flatMap(({ sla, timetable }) => (sla === undefined ? [] : timetable.workingTickBefore(now - sla)));
  // A sync that finds nothing writes nothing to the destination, so only the ledger knows of it.
  const syncedAt = facts.syncedAt && Math.max(facts.syncedAt, jobs.lastSync(stream, "succeeded") ?? 0);
  const health = healthOf(
    {
      ...facts,
      syncedAt,
      staleAfter: connection.streamSettings(stream).stale_after,
      lastDue: dueTicks && Math.max(...dueTicks),
      failedAt: jobs.lastSync(stream, "failed"),
    },
    now,
  );
  const { currentUntil: _, ...shown } = facts;
  return { ...shown, syncedAt: syncedAt ? isoTime(syncedAt) : null, health, stale: isStale(health) };
}

async function monthlyRequests(connection: Connection): Promise<Status["requests"]> {
  const counts = connection.ledger.monthlyRequests();
  if (counts.length === 0) return [];
  // Only the source knows its APIs and their quotas, and it may not open for lack of credentials.
  const isOpen = await connection.source().then(Boolean, () => false);
  return counts
    .filter(({ api }) => !isOpen || connection.budgets.has(api))
    .map((count) => ({ ...count, quota: connection.budgets.get(count.api) ?? null }));
}
