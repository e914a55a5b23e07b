import { isDeepStrictEqual } from "node:util";
import { ConnectorError } from "connector/contracts";
import { type LocalLock, tryLock } from "connector/project";
import { isoTime } from "connector/time";
import { type Entry, isSchedule, type Schedule } from "./agenda.js";
import { describeDeadline } from "./alerts.js";
import { CLOCK_SKEW } from "./clock.js";
import { withContext } from "./context.js";
import { Dispatcher, type DispatchOptions } from "./dispatcher.js";
import type { Tick } from "./tick-history.js";
import { delayOf } from "./windows.js";

// Another process may finish a sync that a transformation waits for.
const LOOK_AGAIN = 5000;
const MOST_TICKS_AFTER_A_PAUSE = 1000;

/** Runs schedules until the signal aborts. */
export function runScheduler(options: DispatchOptions): Promise<void> {
  const { signal = new AbortController().signal } = options;
  return Scheduler.use(options, async (scheduler) => {
    const { clock } = scheduler.dispatcher.context;
    while (!signal.aborted) await clock.sleepUntil(Math.min(scheduler.step(), clock.now() + LOOK_AGAIN), signal);
  });
}

/** How far a scheduler has got with one schedule. Stored, so that a restart is no more than a long sleep. */
interface Watch {
  schedule: Schedule;
  /** Nothing is owed for ticks up to here, as no scheduler knew of the schedule. */
  since: number;
  /** Every start and deadline up to this time has been dealt with. */
  until: number;
  nextStart: number;
  nextDeadline: number;
  /** A tick that the last scheduler left unfinished. */
  interrupted?: number;
}

export class Scheduler {
  readonly #watches: Watch[];

  static use<Result>(options: DispatchOptions, work: (scheduler: Scheduler) => Promise<Result>): Promise<Result> {
    return withContext(options, async (context) => {
      const entries = context.agenda.selectSome(options.names, options.connection);
      const dispatcher = new Dispatcher(context, options);
      const { project } = context.agenda;
      const locks: LocalLock[] = [];
      dispatcher.check(entries);
      try {
        for (const { name, connection } of entries.filter(isSchedule)) {
          project.checkVariables(connection);
          const lock = tryLock(project.stateDirectory, ["scheduler", name]);
          if (!lock) throw new ConnectorError("busy", `Another scheduler on this machine is running ${name}`);
          locks.push(lock);
        }
        return await work(new Scheduler(dispatcher, entries));
      } finally {
        dispatcher.stop();
        await dispatcher.idle();
        for (const lock of locks) lock.release();
      }
    });
  }

  private constructor(
    readonly dispatcher: Dispatcher,
    private readonly entries: Entry[],
  ) {
    const { ledger, ticks, clock, log } = dispatcher.context;
    const justBefore = clock.now() - 1;
    this.#watches = entries.filter(isSchedule).map((schedule) => {
      const { name, timetable } = schedule;
      const [mark = { since: justBefore - delayOf(schedule), until: justBefore }] = ledger.all<Watch>(
        "SELECT since, until FROM schedule_marks WHERE name = ?",
        name,
      );
      const last = ticks.exclusively(() => ticks.lastRun(name));
      const watch = { ...mark, schedule, nextStart: 0, nextDeadline: 0 };
      this.#advance(watch, mark.until);
      log(`${name}: next tick at ${isoTime(timetable.after(justBefore))}`);
      return { ...watch, interrupted: last?.status === "interrupted" ? last.at : undefined };
    });
  }

  /** Starts whatever is due, without waiting for it. Returns when something next will be. */
  step(): number {
    const now = this.dispatcher.context.clock.now();
    for (const watch of this.#watches) if (watch.until > now + CLOCK_SKEW) this.#rewind(watch, now);
    this.dispatcher.startReady(this.entries);
    const awake = this.#watches.filter(
      ({ nextStart, nextDeadline, interrupted }) =>
        Math.min(nextStart, nextDeadline) <= now || interrupted !== undefined,
    );
    const due = awake.flatMap((watch) => this.#dueTick(watch, now) ?? []);
    for (const { schedule, at } of due) {
      const later = due.find((other) => other.at > at && doSameWork(other.schedule, schedule));
      if (later) this.#miss(schedule, at, later);
      else this.dispatcher.tick(schedule, at).catch(() => {});
    }
    for (const watch of awake) {
      this.#checkDeadlines(watch, now);
      this.#advance(watch, Math.max(now, watch.until));
    }
    return Math.min(...this.#watches.flatMap(({ nextStart, nextDeadline }) => [nextStart, nextDeadline]));
  }

  /** The one tick to run of all that have come due. The others are recorded as skipped. */
  #dueTick(watch: Watch, now: number): Due | undefined {
    const { schedule, interrupted } = watch;
    const delay = delayOf(schedule);
    const working = interrupted === undefined ? [] : [interrupted];
    watch.interrupted = undefined;
    for (const at of ticksFrom(schedule, watch.nextStart - delay, now - delay)) {
      const dayOff = schedule.timetable.dayOff(at);
      if (dayOff) this.dispatcher.skip(schedule, at, dayOff);
      else working.push(at);
    }
    const at = working.pop();
    if (at === undefined) return undefined;
    for (const missed of working) this.#miss(schedule, missed, { schedule, at });
    const status = this.dispatcher.context.ticks.find(schedule.name, at)?.status;
    // Someone ran it by hand, or is doing so.
    return status === "succeeded" || status === "running" ? undefined : { schedule, at };
  }

  #miss(schedule: Schedule, at: number, instead: Due): void {
    const reason = `the scheduler was not running, and ${instead.schedule.name} of ${isoTime(instead.at)} catches up`;
    this.dispatcher.skip(schedule, at, { cause: "missed", reason });
  }

  /** After a pause, one alert speaks for all the deadlines that passed. */
  #checkDeadlines({ schedule, nextDeadline }: Watch, now: number): void {
    const { ticks } = this.dispatcher.context;
    const { name, sla, timetable } = schedule;
    if (sla === undefined) return;
    const missed = ticksFrom(schedule, nextDeadline - sla, now - sla).filter(
      (at) => !ticks.succeededBy(name, at, at + sla) && !timetable.dayOff(at),
    );
    const at = missed.pop();
    if (at === undefined) return;
    const facts = [
      describeDeadline(schedule, at),
      describeRun(ticks.find(name, at), at + sla),
      ...(missed.length > 0 ? [`Earlier ticks that missed it too: ${missed.length}`] : []),
    ];
    this.dispatcher.alert(schedule, "sla_missed", at, facts.join(". "));
  }

  /** The clock was ahead, so the watch goes back to the last run that really happened. */
  #rewind(watch: Watch, now: number): void {
    const { ticks, log } = this.dispatcher.context;
    const { schedule } = watch;
    const delay = delayOf(schedule);
    log(`${schedule.name}: the clock has gone back from ${isoTime(watch.until)}, so the schedule goes on from now`);
    watch.since = Math.min(watch.since, now - 1 - delay);
    watch.nextStart = watch.nextDeadline = 0;
    this.#advance(watch, Math.min(now - 1, (ticks.lastRun(schedule.name)?.at ?? Infinity) + delay));
  }

  #advance(watch: Watch, until: number): void {
    const { ledger, ticks } = this.dispatcher.context;
    const { schedule, since } = watch;
    const next = (offset: number): number => schedule.timetable.after(Math.max(since, until - offset)) + offset;
    watch.until = until;
    if (watch.nextStart <= until) watch.nextStart = next(delayOf(schedule));
    if (watch.nextDeadline <= until) watch.nextDeadline = schedule.sla === undefined ? Infinity : next(schedule.sla);
    ticks.forgetIfPremature(schedule.name, watch.nextStart - delayOf(schedule));
    ledger.run("REPLACE INTO schedule_marks VALUES (?, ?, ?)", schedule.name, since, until);
  }
}

interface Due {
  schedule: Schedule;
  at: number;
}

/** `first` is a tick. Nearly always it is the only one, which needs no search. */
function ticksFrom({ timetable }: Schedule, first: number, until: number): number[] {
  if (first > until) return [];
  return timetable.after(first) > until ? [first] : timetable.between(first - 1, until, MOST_TICKS_AFTER_A_PAUSE);
}

function describeRun({ status, startedAt = Infinity, reason }: Partial<Tick> = {}, deadline: number): string {
  if (startedAt > deadline) return `The run never started in time${reason ? `: ${reason}` : ""}`;
  if (status === "running") return "The run is still going";
  return status === "succeeded" ? "The run ended late" : `The run did not finish: ${reason}`;
}

function doSameWork(...schedules: [Schedule, Schedule]): boolean {
  const [one, other] = schedules.map(({ connection, streams, run, overlap, buffer, data_days }) => [
    connection,
    streams?.toSorted(),
    run.command,
    run.options,
    overlap,
    buffer,
    data_days,
  ]);
  return isDeepStrictEqual(one, other);
}
