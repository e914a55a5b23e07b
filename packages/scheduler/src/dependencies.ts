import { JobHistory, type Ledger } from "connector/project";
import { type Agenda, configuredStreams, type Transformation } from "./agenda.js";
import type { Skip, TickHistory } from "./tick-history.js";

/**
 * When transformations and syncs must wait for each other. Read from the ledger, so restarts and syncs by hand count.
 */
export class Dependencies {
  constructor(
    private readonly agenda: Agenda,
    private readonly ledger: Ledger,
    private readonly ticks: TickHistory,
  ) {}

  /** The direct upstreams that have not finished successfully since the transformation last ran. */
  awaited({ name, after }: Transformation): string[] {
    const consumed = new Map(Object.entries(this.ticks.lastRun(name, { ended: true })?.consumed ?? {}));
    return after.filter((upstream) => !this.#hasFinished(upstream, consumed.get(upstream) ?? 0));
  }

  /** Each upstream's latest run. A transformation stores these when it starts, and then waits for later ones. */
  latestRuns({ after }: Transformation): Record<string, number> {
    return Object.fromEntries(after.map((upstream) => [upstream, this.#latestRun(upstream)?.number ?? 0]));
  }

  /** The transformation itself or one of its upstreams' syncs, if running. */
  inTheWay(transformation: Transformation): string | undefined {
    const syncs = this.agenda.connectionsOf(transformation).flatMap((connection) => this.agenda.syncsOf(connection));
    return [transformation, ...syncs].find(({ name }) => this.ticks.running(name))?.name;
  }

  runningDownstream(connection: string): string | undefined {
    return this.agenda.downstreamOf(connection).find(({ name }) => this.ticks.running(name))?.name;
  }

  /** Why a sync of the connection may not start now. */
  hold(connection: string): Skip | undefined {
    const cause = "transformation";
    const running = this.runningDownstream(connection);
    if (running) return { cause, reason: `the transformation ${running} was running`, waitedFor: [running] };
    for (const transformation of this.agenda.downstreamOf(connection)) {
      const { name } = transformation;
      const needed = this.#neededConnections(transformation);
      // Nothing is held for a connection that no schedule will ever sync.
      if (needed.includes(connection) || needed.some((each) => this.agenda.syncsOf(each).length === 0)) continue;
      const waitedFor = this.awaited(transformation);
      if (waitedFor.length === 0) return { cause, reason: `the transformation ${name} was due`, waitedFor: [name] };
      return { cause, reason: `the transformation ${name} was waiting for ${waitedFor.join(", ")}`, waitedFor };
    }
    return undefined;
  }

  /** The connections, however far upstream, that must still sync before the transformation can run. */
  #neededConnections(transformation: Transformation): string[] {
    return this.awaited(transformation).flatMap((name) => {
      const upstream = this.agenda.transformation(name);
      return upstream ? this.#neededConnections(upstream) : name;
    });
  }

  #hasFinished(upstream: string, consumed: number): boolean {
    const latest = this.#latestRun(upstream);
    if (latest?.status !== "succeeded" || latest.number <= consumed) return false;
    if (this.agenda.transformation(upstream)) return true;
    const isRunning = this.agenda.syncsOf(upstream).some(({ name }) => this.ticks.running(name));
    return !isRunning && !this.#hasFailedStream(upstream, consumed);
  }

  #latestRun(upstream: string): { number: number; status: string } | undefined {
    if (this.agenda.transformation(upstream)) {
      const run = this.ticks.lastRun(upstream);
      return run && { number: run.at, status: run.status };
    }
    return new JobHistory(this.ledger, upstream).latestSyncJob();
  }

  /** Schedules may sync different streams of a connection, so every stream is checked, and not only the latest job. */
  #hasFailedStream(connection: string, afterJob: number): boolean {
    const configured = configuredStreams(this.agenda.project, connection);
    const lastAttempts = new JobHistory(this.ledger, connection).lastAttemptsAfter(afterJob);
    return lastAttempts.some(
      ({ stream, status }) =>
        status !== "succeeded" && status !== "skipped" && (!configured || Object.hasOwn(configured, stream)),
    );
  }
}
