import { ConfigError, type Json, type Source } from "connector/contracts";
import { Connection, type ConnectionOptions } from "../connection.js";
import { saltOf } from "../privacy/salt.js";
import { seal, unseal } from "../privacy/sealed-state.js";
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
    goalOf: () => ({ kind: "import" }),
    async prepare(job, tasks) {
      const cursors = options.decode(
        job.source,
        tasks.filter(({ plan }) => plan.cursorKind && plan.strategy !== "full_refresh").map(({ plan }) => plan.stream),
      );
      const given = tasks.filter(({ plan }) => cursors.has(plan.stream));
      if (given.length === 0)
        throw new ConfigError("The state has nothing for any incremental stream of this connection");
      for (const { table, work } of given) {
        const cursor = seal(cursors.get(work.plan.stream) ?? null, work.isGuarded ? saltOf(job.connection) : undefined);
        table.advance({ kind: "import", work, cursor, withoutHistory: options.withoutHistory ?? false });
      }
      await saveTables(job, given);
      for (const task of given) task.end("succeeded");
      for (const task of tasks) task.end("skipped", "the state has nothing for it");
    },
  });
}
