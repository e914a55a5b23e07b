import type { WindowRules } from "connector/contracts";
import type { Connectors } from "connector/runner";
import { isoTime, parseTime } from "connector/time";
import { Agenda, isSchedule, type Schedule } from "./agenda.js";
import { systemClock } from "./clock.js";
import type { AgendaOptions } from "./services.js";
import { offlineWindowRules } from "./window-rules.js";
import { delayOf, plannedWindow } from "./windows.js";

export interface ComingTick {
  schedule: string;
  timezone: string;
  run: string;
  tick: string;
  /** Later than the tick where the run waits out the buffer. */
  startsAt: string | null;
  deadline: string | null;
  /** Why the calendar leaves it out. */
  skipped: string | null;
  /**
   * Assumes that earlier ticks succeed. Leaves out streams with no window, or with one that cannot be known offline.
   */
  windows: { streams: string[]; from: string; to: string }[];
}

export interface PreviewOptions extends AgendaOptions {
  count?: number;
  asOf?: string;
  /** Needed to work out `windows`. */
  connectors?: Connectors;
}

/** The next ticks of all the chosen schedules, in order. It needs no secret and contacts nothing. */
export async function preview(options: PreviewOptions): Promise<ComingTick[]> {
  const { count = 10, clock = systemClock, config, connectors } = options;
  const agenda = await Agenda.read(options.config);
  const now = parseTime(options.asOf ?? "0", clock.now());
  const ticks: { schedule: Schedule; at: number }[] = [];
  for (const schedule of agenda.select(options.names, options.connection).filter(isSchedule)) {
    let at = now;
    for (let index = 0; index < count; index++) {
      at = schedule.timetable.after(at);
      ticks.push({ schedule, at });
    }
  }
  const coming = ticks.sort((a, b) => a.at - b.at).slice(0, count);
  const rules = new Map<string, Map<string, WindowRules>>();
  for (const { connection, run } of coming.map(({ schedule }) => schedule)) {
    if (connectors && run.command === "sync" && !rules.has(connection))
      rules.set(connection, await offlineWindowRules({ connectors, config, connection }));
  }
  return coming.map(({ schedule, at }) => {
    const { name, timezone, run, sla } = schedule;
    const skipped = schedule.timetable.dayOff(at)?.reason ?? null;
    return {
      schedule: name,
      timezone,
      run: run.text,
      tick: isoTime(at),
      startsAt: skipped ? null : isoTime(at + delayOf(schedule)),
      deadline: skipped || sla === undefined ? null : isoTime(at + sla),
      skipped,
      windows: skipped || run.command !== "sync" ? [] : windowsOf(agenda, schedule, at, rules.get(schedule.connection)),
    };
  });
}

function windowsOf(
  agenda: Agenda,
  schedule: Schedule,
  tick: number,
  known = new Map<string, WindowRules>(),
): ComingTick["windows"] {
  const windows = new Map<string, ComingTick["windows"][number]>();
  for (const [stream, rules] of known) {
    const range = (schedule.streams?.includes(stream) ?? true) && plannedWindow(agenda, schedule, stream, rules, tick);
    if (!range) continue;
    const window = windows.get(`${range}`) ?? { streams: [], from: isoTime(range[0]), to: isoTime(range[1]) };
    window.streams.push(stream);
    windows.set(`${range}`, window);
  }
  return [...windows.values()];
}
