import { isDeepStrictEqual } from "node:util";
import { ConnectorError } from "connector/contracts";
import { type LocalLock, tryLock } from "connector/project";
import { isoTime } from "connector/time";
import { type Entry, isSchedule, type Schedule } from "./agenda.js";
import { describeDeadline } from "./alerts.js";
import { CLOCK_SKEW } from "./clock.js";
import { Dispatcher, type DispatchOptions } from "./dispatcher.js";
import { withServices } from "./services.js";
import type { Tick } from "./tick-history.js";
import { delayOf } from "./windows.js";

// The scheduler wakes this often, since another process may finish a sync that a transformation waits for.
const LONGEST_SLEEP = 5000;
const MOST_TICKS_AFTER_A_PAUSE = 1000;

/** Runs schedules until the signal aborts. */
export function runScheduler(options: DispatchOptions): Promise<void> {
  const { signal = new AbortController().signal } = options;
  return Scheduler.use(options, async (scheduler) => {
    const { clock } = scheduler.dispatcher.services;
    while (!signal.aborted) await clock.sleepUntil(Math.min(scheduler.step(), clock.now() + LONGEST_SLEEP), signal);
  });
}

/**
 * How far a scheduler has got with one schedule. `since` and `until` are stored, so that a restart goes on from them.
 */
interface ScheduleProgress {
  schedule: Schedule;
  /** When a scheduler first saw the schedule. Earlier ticks are not run, and do not count as missed. */
  since: number;
  /** Every start and deadline up to this time has been dealt with. */
  until: number;
  nextStart: number;
  nextDeadline: number;
  /** A tick that the last scheduler left unfinished. */
  interrupted?: number;
}

export class Scheduler {
  readonly #schedules: ScheduleProgress[];

  static use<Result>(options: DispatchOptions, work: (scheduler: Scheduler) => Promise<Result>): Promise<Result> {
    return withServices(options, async (services) => {
      const entries = services.agenda.selectSome(options.names, options.connection);
      const dispatcher = new Dispatcher(services, options);
      const { project } = services.agenda;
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
    const { ledger, ticks, clock, log } = dispatcher.services;
    const justBefore = clock.now() - 1;
    this.#schedules = entries.filter(isSchedule).map((schedule) => {
      const { name, timetable } = schedule;
      const [mark = { since: justBefore - delayOf(schedule), until: justBefore }] = ledger.all<ScheduleProgress>(
        "SELECT since, until FROM schedule_marks WHERE name = ?",
        name,
      );
      const last = ticks.exclusively(() => ticks.lastRun(name));
      const progress = { ...mark, schedule, nextStart: 0, nextDeadline: 0 };
      this.#advance(progress, mark.until);
      log(`${name}: next tick at ${isoTime(timetable.after(justBefore))}`);
      return { ...progress, interrupted: last?.status === "interrupted" ? last.at : undefined };
    });
  }

  /** Starts whatever is due, without waiting for it. Returns the time of the next start or deadline. */
  step(): number {
    const now = this.dispatcher.services.clock.now();
    for (const progress of this.#schedules) if (progress.until > now + CLOCK_SKEW) this.#rewind(progress, now);
    this.dispatcher.startReady(this.entries);
    const awake = this.#schedules.filter(
      ({ nextStart, nextDeadline, interrupted }) =>
        Math.min(nextStart, nextDeadline) <= now || interrupted !== undefined,
    );
    const due = awake.flatMap((progress) => this.#dueTick(progress, now) ?? []);
    for (const { schedule, at } of due) {
      const later = due.find((other) => other.at > at && doSameWork(other.schedule, schedule));
      if (later) this.#miss(schedule, at, later);
      else this.dispatcher.tick(schedule, at).catch(() => {});
    }
    for (const progress of awake) {
      this.#checkDeadlines(progress, now);
      this.#advance(progress, Math.max(now, progress.until));
    }
    return Math.min(...this.#schedules.flatMap(({ nextStart, nextDeadline }) => [nextStart, nextDeadline]));
  }

  /** Of the ticks that have come due, the latest is the one to run. The others are recorded as skipped. */
  #dueTick(progress: ScheduleProgress, now: number): DueTick | undefined {
    const { schedule, interrupted } = progress;
    const delay = delayOf(schedule);
    const working = interrupted === undefined ? [] : [interrupted];
    progress.interrupted = undefined;
    for (const at of ticksFrom(schedule, progress.nextStart - delay, now - delay)) {
      const dayOff = schedule.timetable.dayOff(at);
      if (dayOff) this.dispatcher.skip(schedule, at, dayOff);
      else working.push(at);
    }
    const at = working.pop();
    if (at === undefined) return undefined;
    for (const missed of working) this.#miss(schedule, missed, { schedule, at });
    const status = this.dispatcher.services.ticks.find(schedule.name, at)?.status;
    // Someone may have run it by hand, or be doing so now.
    return status === "succeeded" || status === "running" ? undefined : { schedule, at };
  }

  #miss(schedule: Schedule, at: number, instead: DueTick): void {
    const reason = `the scheduler was not running, and ${instead.schedule.name} of ${isoTime(instead.at)} catches up`;
    this.dispatcher.skip(schedule, at, { cause: "missed", reason });
  }

  /** Sends one alert for all the deadlines that were missed since the last step. */
  #checkDeadlines({ schedule, nextDeadline }: ScheduleProgress, now: number): void {
    const { ticks } = this.dispatcher.services;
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

  /** The clock was ahead, so the schedule goes back to the last run that really happened. */
  #rewind(progress: ScheduleProgress, now: number): void {
    const { ticks, log } = this.dispatcher.services;
    const { schedule } = progress;
    const delay = delayOf(schedule);
    log(`${schedule.name}: the clock has gone back from ${isoTime(progress.until)}, so the schedule goes on from now`);
    progress.since = Math.min(progress.since, now - 1 - delay);
    progress.nextStart = progress.nextDeadline = 0;
    this.#advance(progress, Math.min(now - 1, (ticks.lastRun(schedule.name)?.at ?? Infinity) + delay));
  }

  #advance(progress: ScheduleProgress, until: number): void {
    const { ledger, ticks } = this.dispatcher.services;
    const { schedule, since } = progress;
    const next = (offset: number): number => schedule.timetable.after(Math.max(since, until - offset)) + offset;
    progress.until = until;
    if (progress.nextStart <= until) progress.nextStart = next(delayOf(schedule));
    if (progress.nextDeadline <= until)
      progress.nextDeadline = schedule.sla === undefined ? Infinity : next(schedule.sla);
    ticks.forgetIfPremature(schedule.name, progress.nextStart - delayOf(schedule));
    ledger.run("REPLACE INTO schedule_marks VALUES (?, ?, ?)", schedule.name, since, until);
  }
}

interface DueTick {
  schedule: Schedule;
  at: number;
}

/** The ticks from the tick `first` up to `until`. Usually that is only `first`, which needs no search. */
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
