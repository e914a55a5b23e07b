import { ConfigError, ConnectorError } from "connector/contracts";
import { Connection, type ConnectionOptions } from "../connection.js";
import { copyRows } from "../copy/copy-rows.js";
import { type CopyPlan, planCopies } from "../copy/plan-copy.js";
import { commandOf, lossOf } from "../lifecycle/index.js";
import { checkStreams } from "../plan.js";
import { retrying } from "../run/retrying.js";
import { scrubTables } from "../run/scrub.js";
import { claimWorkspace } from "../run/workspace.js";
import { Conflict, commit } from "../tables/commit.js";
import type { Opener } from "../tables/open-tables.js";
import { storedStreams } from "../tables/stored-streams.js";
import { recorded } from "./recorded.js";

export interface CopyOptions extends ConnectionOptions {
  /** The connection whose tables are copied. */
  from: string;
}

export interface CopyResult {
  jobId: string;
  /** `flagged` counts this run's rows in which a value did not fit, and `erased` those that were left out. */
  streams: {
    stream: string;
    table: string;
    rows: number;
    flagged: number;
    erased: number;
    generation: number;
    position: string | null;
  }[];
  /** The streams that the other connection has not loaded. */
  skipped: string[];
}

const MOST_RESTARTS = 3;

/** Fills this connection's tables from another's, with their generations and positions. The source is not read. */
export function copy(options: CopyOptions): Promise<CopyResult> {
  return Connection.use(options, (connection) =>
    Connection.use({ ...options, connection: options.from, streams: undefined }, async (origin) => {
      if (origin.name === connection.name) throw new ConfigError("--from takes another connection than --connection");
      const [source, destination] = [await connection.source(), await connection.destination()];
      await retrying(connection, () => checkStreams(connection, destination.traits));
      const identity = await retrying(connection, () => connection.sourceIdentity());
      return recorded(connection, "copy", async (id, history) => {
        const job = { id, connection, source, destination, identity, startedAt: Date.now(), margins: {} };
        const copier = new Copier(origin, job);
        const plans = await retrying(connection, () => copier.attempt(), { progress: () => copier.parts });
        await scrubTables(
          connection,
          id,
          plans.map(({ table }) => table),
        );
        const streams: CopyResult["streams"] = [];
        for (const { stream, table, state, original } of plans) {
          const [rows, flagged] = [
            await retrying(connection, () => destination.countRows(table.name)),
            copier.flagged.get(stream) ?? 0,
          ];
          const { generation } = state.table;
          history.recordChange(id, stream, { rows, flagged, generation });
          streams.push({
            stream,
            table: table.name,
            rows,
            flagged,
            erased: (copier.rowsRead.get(stream) ?? rows) - rows,
            generation,
            position: state.live.position ?? null,
          });
          const { intent } = original.state;
          if (intent && intent.mode !== "full_refresh")
            connection.log(`the unfinished ${commandOf(intent)} stays in ${origin.name}`, stream);
        }
        const skipped = (await connection.selectedStreams()).filter(
          (stream) => !plans.some((plan) => plan.stream === stream),
        );
        return { jobId: id, streams, skipped };
      });
    }),
  );
}

/** All tables begin in one commit and end in another, so that streams which share a state stay in step. */
class Copier {
  parts = 0;
  readonly flagged = new Map<string, number>();
  readonly rowsRead = new Map<string, number>();
  readonly #directories = new Map<string, string>();
  #begun: CopyPlan[] = [];
  #restarts = 0;

  constructor(
    private readonly origin: Connection,
    private readonly job: Opener,
  ) {}

  async attempt(): Promise<CopyPlan[]> {
    const { origin, job } = this;
    if (await this.#hasEnded()) return this.#begun;
    const plans = await planCopies(origin, job);
    const directories = plans.map(({ stream }) => this.#claim(stream));
    await this.#begin(plans);
    for (const [index, plan] of plans.entries()) {
      await copyRows(origin, job, plan, directories[index] as string, (flagged) => {
        this.parts++;
        this.flagged.set(plan.stream, (this.flagged.get(plan.stream) ?? 0) + flagged);
      });
    }
    const now = await storedStreams(
      origin,
      plans.map(({ stream }) => stream),
    );
    if (plans.some(({ original }, index) => original.version !== now[index]?.table?.version)) throw new Conflict();
    for (const { stream, table } of plans) this.rowsRead.set(stream, table.state.table.copy?.rowsRead ?? 0);
    const ends = plans.map(({ table, state }) => ({
      table,
      transition: table.advance({ kind: "end-copy", original: state, job: job.id }),
    }));
    await commit(job.destination, job.id, ends);
    return plans;
  }

  /** Whether the last try's final commit did happen. Throws if something else has ended the copy. */
  async #hasEnded(): Promise<boolean> {
    const stored = await storedStreams(
      this.job.connection,
      this.#begun.map(({ stream }) => stream),
    );
    const ended = stored.find(({ table }) => !table?.state.table.copy);
    if (!ended || ended.table?.state.table.finished?.job === this.job.id) return ended !== undefined;
    throw new ConnectorError(
      "fatal",
      `another run cleared or finished the table ${ended.tableName}, so this copy stopped`,
    );
  }

  #claim(stream: string): string {
    const directory = this.#directories.get(stream) ?? claimWorkspace(this.job.connection, stream, "live")?.directory;
    if (directory === undefined)
      throw new ConnectorError(
        "busy",
        `another run on this machine is working on ${stream}. Try again when it has finished`,
      );
    this.#directories.set(stream, directory);
    return directory;
  }

  async #begin(plans: CopyPlan[]): Promise<void> {
    const { origin, job } = this;
    const fresh = plans.filter(
      ({ original, table }) =>
        table.saved?.table.copy?.version !== original.version || lossOf(table.name, table.state, table),
    );
    const again = fresh.filter(({ table }) => table.saved?.table.copy);
    if (again.length > 0 && ++this.#restarts > MOST_RESTARTS)
      throw new ConnectorError(
        "busy",
        `${origin.name} keeps changing while it is copied. Pause its syncs, and run the copy again`,
      );
    for (const { stream } of again) {
      job.connection.log(`its table has changed since the copy began, so it is copied again`, stream);
      this.flagged.delete(stream);
    }
    const updates = fresh.map(({ table, state, original }) => {
      const progress = { from: origin.name, version: original.version, rowsRead: 0, isRead: false };
      return { table, transition: table.advance({ kind: "begin-copy", original: state, progress }) };
    });
    await commit(job.destination, job.id, updates);
    this.#begun = plans;
    for (const { table } of plans) {
      await job.destination.prepare(table);
      await table.dropLeftovers(job.destination);
    }
  }
}
