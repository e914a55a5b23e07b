import { ConfigError, type Json, type Source } from "connector/contracts";
import { Connection, type ConnectionOptions } from "../connection.js";
import { saltOf } from "../privacy/salt.js";
import { seal, unseal } from "../privacy/sealed-state.js";
import { isGuarded } from "../privacy/stream-privacy.js";
import type { JobResult } from "../run/results.js";
import { runJob } from "../run/run-job.js";
import { saveTables } from "../run/save-tables.js";
import { storedStreams } from "../tables/stored-streams.js";

/** The streams' committed cursors, as `encode` writes them. */
export function exportCursors<Document>(
  options: ConnectionOptions & { encode(source: Source, cursors: Map<string, Json>): Promise<Document> },
): Promise<Document> {
  return Connection.use(options, async (connection) => {
    const stored = (await storedStreams(connection)).map(
      ({ stream, table }) => [stream, unseal(connection, stream, table?.state.live.cursor ?? null)] as const,
    );
    return options.encode(await connection.source(), new Map(stored.filter(([, cursor]) => cursor !== null)));
  });
}

/** Gives streams that have not been loaded here the cursors that another tool reached. It reads no records. */
export function importCursors(
  options: ConnectionOptions & {
    decode(source: Source, streams: string[]): Map<string, Json>;
    /** Accepts a table that lacks the rows before the position. */
    withoutHistory?: boolean;
  },
): Promise<JobResult> {
  return runJob(options, {
    command: "state import",
    lane: () => "live",
    direct() {},
    async start(job, tasks) {
      const cursors = options.decode(
        job.source,
        tasks.filter(({ plan }) => plan.cursorKind && plan.strategy !== "full_refresh").map(({ plan }) => plan.stream),
      );
      const given = tasks.filter(({ plan }) => cursors.has(plan.stream));
      if (given.length === 0)
        throw new ConfigError("The state has nothing for any incremental stream of this connection");
      for (const { table, plan } of given) {
        const { live, intent } = table.state;
        if (live.cursor !== null || live.synced || intent) {
          throw new ConfigError(
            `${plan.stream} already has a position here, and another could skip or double rows. Run \`connector clear\` first`,
          );
        }
        if (!table.hasRows && !options.withoutHistory) {
          throw new ConfigError(
            `The table ${table.name} has no rows, so it would never get those before that position. Load into the other tool's table with adopt: true, ` +
              "or just sync. If you keep that history elsewhere, add --without-history",
          );
        }
        const salt = isGuarded(job.connection, job.source, plan) ? saltOf(job.connection) : undefined;
        table.state = { ...table.state, live: { ...live, cursor: seal(cursors.get(plan.stream) ?? null, salt) } };
      }
      await saveTables(job, given);
      for (const task of given) task.end("succeeded");
      for (const task of tasks) task.end("skipped", "the state has nothing for it");
    },
  });
}
