import type { TimeRange, WindowRules } from "connector/contracts";
import { formatDuration, isoTime, type Margins, marginsOf, windowAfter } from "connector/time";
import type { Agenda, Schedule } from "./agenda.js";

// The windows that a schedule implies, for previews and alerts. Real windows start from what was committed.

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

/** How long after its tick a run starts. With `data_days` it waits for the buffer, so as to read the whole day. */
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

/** The stream's last tick before `time`, among all its schedules, and where that tick's window ends. */
function previousWindow(agenda: Agenda, connection: string, stream: string | undefined, time: number): TickWindow {
  const windows = agenda.syncsOf(connection, stream).map((schedule): TickWindow => {
    const tick = schedule.timetable.workingTickBefore(time);
    return { tick, end: windowEnd(schedule, stream, tick) };
  });
  return windows.reduce((latest, each) => (each.tick > latest.tick ? each : latest));
}

interface TickWindow {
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
    .map((each) => timingOf(each, stream, each.timetable.workingTickBefore(tick)))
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
  const expected = previousWindow(agenda, schedule.connection, stream, tick);
  if (expected.end - position < LEAST_EXCESS) return undefined;
  let tolerated = expected;
  for (let missed = 0; missed < RUNS_THAT_MAY_BE_MISSED; missed++)
    tolerated = previousWindow(agenda, schedule.connection, stream, tolerated.tick);
  if (position >= tolerated.end) return undefined;
  const lengths = `${formatDuration(end - position)}, where its schedules imply ${formatDuration(end - expected.end)}`;
  return `${stream} was last read up to ${isoTime(position)}, so its window is ${lengths}. It is being read in full`;
}
