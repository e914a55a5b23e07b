import { ConnectorError, describeError, type FailureKind, failureKind } from "connector/contracts";
import { loadVariables } from "connector/project";
import { type ConnectionOptions, JobError, type JobResult } from "connector/runner";
import { runProgram } from "connector/subprocess";
import { formatDuration, isoTime } from "connector/time";
import type { Entry, Schedule, Transformation } from "./agenda.js";
import { type Alert, composeAlert, deliver } from "./alerts.js";
import { withAlarm } from "./clock.js";
import { jobIdOf, type Loader, runnerLoader } from "./loader.js";
import type { AgendaOptions, SchedulerServices } from "./services.js";
import type { Skip, Tick } from "./tick-history.js";
import { delayOf, longWindow } from "./windows.js";

export interface DispatchOptions extends AgendaOptions, Pick<ConnectionOptions, "connectors" | "signal"> {
  /** An orchestrator orders the runs and retries them, so transformations and failure alerts are left to it. */
  orchestrated?: boolean;
  /** Stands in for the runner. */
  loader?: Loader;
}

export interface TickResult {
  tick: Tick;
  /** Left out for a transformation, and for a tick that started no job. */
  result?: JobResult;
  failure?: FailureKind;
}

const BUSY_RETRY = 30_000;
const LONGEST_BUSY_WAIT = 3_600_000;
const TIMED_OUT = new ConnectorError("fatal", "the run reached its timeout");

/** Starts ticks and transformations, records how they end, and raises their alerts. */
export class Dispatcher {
  /** Called with the result of each transformation that started because its upstreams had finished. */
  onTransformation?: (result: TickResult) => void;
  readonly #loader: Loader;
  readonly #pending = new Set<Promise<unknown>>();
  readonly #running = new Set<AbortController>();
  #isStopping = false;

  constructor(
    readonly services: SchedulerServices,
    private readonly options: DispatchOptions,
  ) {
    this.#loader = options.loader ?? runnerLoader(options);
    this.#isStopping = options.signal?.aborted ?? false;
    options.signal?.addEventListener("abort", () => this.stop());
  }

  /** Reads the alerts and commands that these entries may need, so that a mistake shows now and not at a failure. */
  check(entries: Entry[]): void {
    const { agenda } = this.services;
    const connections = this.options.orchestrated ? [] : entries.flatMap((entry) => agenda.connectionsOf(entry));
    for (const entry of new Set([...entries, ...connections.flatMap((each) => agenda.downstreamOf(each))])) {
      agenda.alertTarget(entry);
      if (entry.kind === "transformation") agenda.command(entry);
    }
  }

  /** Decides at once whether the tick runs. It throws only if that very tick is already running. */
  tick(schedule: Schedule, at: number): Promise<TickResult> {
    const { ticks, clock } = this.services;
    const { name } = schedule;
    const tick = ticks.exclusively(() => {
      const skip = schedule.timetable.dayOff(at) ?? this.#obstacle(schedule, at);
      return skip
        ? this.skip(schedule, at, skip)
        : ticks.start({ name, at, job: jobIdOf(schedule, at), startedAt: clock.now() });
    });
    if (tick.status === "skipped") return Promise.resolve({ tick });
    return this.#track(this.#run(schedule, tick, (signal) => this.#load(schedule, tick, signal)));
  }

  skip({ name }: Schedule, at: number, skip: Skip): Tick {
    return this.#announce(this.services.ticks.skip(name, at, skip));
  }

  /** Runs a transformation, whether or not its upstreams have anything new. */
  transform(transformation: Transformation): Promise<TickResult> {
    const { agenda, ticks, clock, dependencies, log } = this.services;
    const { name } = transformation;
    const tick = ticks.exclusively(() => {
      const other = this.options.orchestrated ? ticks.running(name)?.name : dependencies.inTheWay(transformation);
      if (other !== undefined) throw new ConnectorError("busy", `${other} is running. Try again when it has finished`);
      // This time is the run's key in the ledger, so it must be later than the last one.
      const at = Math.max(clock.now(), (ticks.lastRun(name)?.at ?? 0) + 1);
      return ticks.start({ name, at, startedAt: clock.now(), consumed: dependencies.latestRuns(transformation) });
    });
    const { directory } = agenda.project.file;
    return this.#track(
      this.#run(transformation, tick, async (signal) => {
        await runProgram(agenda.command(transformation), {
          directory,
          env: loadVariables(directory),
          signal,
          log: (line) => log(`${name}: ${line}`),
        });
        return undefined;
      }),
    );
  }

  /** Starts those transformations downstream of the entries whose upstreams have all finished. */
  startReady(entries: Entry[]): void {
    const { agenda, ticks, dependencies } = this.services;
    if (this.options.orchestrated || this.#isStopping) return;
    const connections = entries.flatMap((entry) => agenda.connectionsOf(entry));
    for (const transformation of new Set(connections.flatMap((each) => agenda.downstreamOf(each)))) {
      ticks.exclusively(() => {
        if (dependencies.inTheWay(transformation) || dependencies.awaited(transformation).length > 0) return;
        this.#track(this.transform(transformation).then((result) => this.onTransformation?.(result)));
      });
    }
  }

  /** Sends in the background. Every failure is sent, but each other event only once for a tick. */
  alert(entry: Entry, event: Alert["event"], at: number, reason: string): void {
    const { agenda, ledger, log } = this.services;
    const record = "INSERT INTO alerts VALUES (?, ?, ?) ON CONFLICT DO NOTHING RETURNING at";
    if (event !== "failed" && ledger.all(record, entry.name, at, event).length === 0) return;
    const alert = composeAlert(entry, event, at, reason);
    if (event !== "failed") log(alert.text);
    const logAs = (line: string): void => log(`${entry.name}: ${line}`);
    this.#track(deliver(agenda, entry, alert, logAs).catch((error: unknown) => logAs(describeError(error))));
  }

  /** Whatever is running stops at its last checkpoint. */
  stop(): void {
    this.#isStopping = true;
    for (const run of this.#running) run.abort();
  }

  async idle(): Promise<void> {
    while (this.#pending.size > 0) await Promise.all(this.#pending);
  }

  #obstacle({ name, connection, run }: Schedule, at: number): Skip | undefined {
    const running = this.services.ticks.running(name);
    if (running?.at === at)
      throw new ConnectorError("busy", `This tick of ${name} is already running. Try again when it has finished`);
    if (running)
      return { cause: "still_running", reason: `its run of ${isoTime(running.at)} was still going`, waitedFor: [name] };
    return run.command === "sync" && !this.options.orchestrated
      ? this.services.dependencies.hold(connection)
      : undefined;
  }

  async #run(
    entry: Entry,
    tick: Tick,
    work: (signal: AbortSignal) => Promise<JobResult | undefined>,
  ): Promise<TickResult> {
    const { clock, ticks } = this.services;
    const run = new AbortController();
    this.#running.add(run);
    if (this.#isStopping) run.abort();
    this.#announce(tick);
    let ending: Pick<Tick, "status" | "reason"> = { status: "succeeded" };
    let result: JobResult | undefined;
    let failure: FailureKind | undefined;
    try {
      result = await withAlarm(
        clock,
        clock.now() + entry.timeout,
        () => run.abort(TIMED_OUT),
        () => work(run.signal),
      );
    } catch (error) {
      result = error instanceof JobError ? error.result : undefined;
      failure = run.signal.aborted ? "fatal" : failureKind(error);
      const timedOut = `it was stopped at its timeout of ${formatDuration(entry.timeout)}`;
      // A stop that comes while a timed-out run is ending must not suppress the alert.
      const isTimedOut = run.signal.reason === TIMED_OUT;
      ending =
        this.#isStopping && !isTimedOut
          ? { status: "interrupted", reason: "it was stopped on request" }
          : { status: "failed", reason: isTimedOut ? timedOut : describeError(error) };
    }
    this.#running.delete(run);
    const rows = result?.streams.reduce((sum, stream) => sum + stream.rows, 0);
    const ended = this.#announce(ticks.end({ ...tick, ...ending, rows, endedAt: clock.now() }));
    if (ended.status === "failed" && !this.options.orchestrated)
      this.alert(entry, "failed", tick.at, ended.reason ?? "");
    this.startReady([entry]);
    return { tick: ended, result, failure };
  }

  async #load(schedule: Schedule, { at }: Tick, signal: AbortSignal): Promise<JobResult> {
    const { clock, dependencies } = this.services;
    const pause = (): Promise<void> => clock.sleepUntil(clock.now() + BUSY_RETRY, signal);
    if (schedule.run.command === "sync") await this.#watchWindows(schedule, at, signal);
    // Unlike a sync, a refresh or backfill waits for a running transformation, since its next tick may be far off.
    else while (dependencies.runningDownstream(schedule.connection) && !signal.aborted) await pause();

    const request = { jobId: jobIdOf(schedule, at), asOf: at + delayOf(schedule), signal };
    const giveUpAt = this.options.orchestrated ? 0 : clock.now() + LONGEST_BUSY_WAIT;
    for (;;) {
      try {
        return await this.#loader.load(schedule, request);
      } catch (error) {
        if (failureKind(error) !== "busy" || clock.now() >= giveUpAt) throw error;
        this.services.log(`${schedule.name}: waiting ${formatDuration(BUSY_RETRY)}, as ${describeError(error)}`);
        await pause();
        signal.throwIfAborted();
      }
    }
  }

  async #watchWindows(schedule: Schedule, at: number, signal: AbortSignal): Promise<void> {
    // If the tick before succeeded, the window cannot be too long, so the warehouse is not asked.
    if (this.services.ticks.find(schedule.name, schedule.timetable.workingTickBefore(at))?.status === "succeeded")
      return;
    // An error is ignored here: the sync will meet it too, and retries or reports it.
    const positions = await this.#loader.positions(schedule, signal).catch(() => []);
    const long = positions.flatMap(
      ([stream, position]) => longWindow(this.services.agenda, schedule, stream, at, position) ?? [],
    );
    if (long.length > 0) this.alert(schedule, "long_window", at, long.join("; "));
  }

  #announce(tick: Tick): Tick {
    const { name, at, status, reason } = tick;
    this.services.log(`${name} ${isoTime(at)}: ${status}${reason ? `: ${reason}` : ""}`);
    return tick;
  }

  #track<Result>(work: Promise<Result>): Promise<Result> {
    const watched: Promise<unknown> = work
      .catch((error: unknown) => this.services.log(describeError(error)))
      .finally(() => this.#pending.delete(watched));
    this.#pending.add(watched);
    return work;
  }
}
