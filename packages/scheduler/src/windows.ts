import type { TimeRange, WindowRules } from "connector/contracts";
import { formatDuration, isoTime, type Margins, marginsOf, windowAfter } from "connector/time";
import type { Agenda, Schedule } from "./agenda.js";

// What a schedule expects of its windows. The real ones start from what was committed, never from here.

const RUNS_THAT_MAY_BE_MISSED = 2;
const LEAST_EXCESS = 6 * 3_600_000;

/** Undefined stands for all streams, where the configuration names none. */
function streamsOf(schedule: Schedule): (string | undefined)[] {
  return schedule.streams ?? (schedule.configuredStreams ? Object.keys(schedule.configuredStreams) : [undefined]);
}

function margins(schedule: Schedule, stream: string | undefined): Margins {
  const own = stream === undefined ? undefined : schedule.configuredStreams?.[stream];
  const kind = { appends: own?.deduplication.strategy === "none", replaces: own?.load_strategy === "full_refresh" };
  return marginsOf(kind, own, schedule);
}

/** How long after its tick a run starts. A data day is read to its very end, which means waiting out the buffer. */
export function delayOf(schedule: Schedule): number {
  return schedule.data_days ? Math.max(...streamsOf(schedule).map((stream) => margins(schedule, stream).buffer)) : 0;
}

function timingOf(schedule: Schedule, stream: string | undefined, tick: number): Margins & { now: number } {
  return { now: tick + delayOf(schedule), ...margins(schedule, stream) };
}

function windowEnd(schedule: Schedule, stream: string | undefined, tick: number): number {
  const { now, buffer } = timingOf(schedule, stream, tick);
  return now - buffer;
}

/** The stream's last run before `time`, among all its schedules. */
function previousRun(agenda: Agenda, connection: string, stream: string | undefined, time: number): Run {
  const runs = agenda.syncsOf(connection, stream).map((schedule): Run => {
    const tick = schedule.timetable.runBefore(time);
    return { tick, end: windowEnd(schedule, stream, tick) };
  });
  return runs.reduce((latest, run) => (run.tick > latest.tick ? run : latest));
}

interface Run {
  tick: number;
  end: number;
}

/** What a tick reads if the runs before it succeed. Undefined if that is nothing, or if no run comes before it. */
export function plannedWindow(
  agenda: Agenda,
  schedule: Schedule,
  stream: string,
  rules: WindowRules,
  tick: number,
): TimeRange | undefined {
  const earlier = agenda
    .syncsOf(schedule.connection, stream)
    .map((each) => timingOf(each, stream, each.timetable.runBefore(tick)))
    .filter(({ now }) => Number.isFinite(now));
  return earlier.length > 0 ? windowAfter(rules, earlier, timingOf(schedule, stream, tick)) : undefined;
}

/** Describes a window from `position` that is far longer than the stream's schedules and holidays imply. */
export function longWindow(
  agenda: Agenda,
  schedule: Schedule,
  stream: string,
  tick: number,
  position: number,
): string | undefined {
  const end = windowEnd(schedule, stream, tick);
  if (end - position < LEAST_EXCESS) return undefined;
  const expected = previousRun(agenda, schedule.connection, stream, tick);
  if (expected.end - position < LEAST_EXCESS) return undefined;
  let tolerated = expected;
  for (let missed = 0; missed < RUNS_THAT_MAY_BE_MISSED; missed++)
    tolerated = previousRun(agenda, schedule.connection, stream, tolerated.tick);
  if (position >= tolerated.end) return undefined;
  const lengths = `${formatDuration(end - position)}, where its schedules imply ${formatDuration(end - expected.end)}`;
  return `${stream} was last read up to ${isoTime(position)}, so its window is ${lengths}. It is being read in full`;
}
