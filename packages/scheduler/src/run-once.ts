import { ConfigError, ConnectorError } from "connector/contracts";
import { isoTime, parseTime, readInstant } from "connector/time";
import type { Schedule } from "./agenda.js";
import { type Alert, composeAlert, deliver, describeDeadline } from "./alerts.js";
import { CLOCK_SKEW, withAlarm } from "./clock.js";
import { Dispatcher, type DispatchOptions, type TickResult } from "./dispatcher.js";
import { type AgendaOptions, withServices } from "./services.js";
import { delayOf } from "./windows.js";

export interface OneTick {
  /** A schedule or a transformation. */
  name: string;
  /** An instant, an age, or a date, which means that day's last tick. Without an offset: in the schedule's zone. */
  asOf?: string;
}

/** Runs one tick, and then the transformations that it makes ready. The tick's own result comes first. */
export function runOnce(options: DispatchOptions & OneTick): Promise<TickResult[]> {
  return withServices(options, async (services) => {
    const entry = services.agenda.named(options.name);
    const dispatcher = new Dispatcher(services, options);
    const followers: TickResult[] = [];
    dispatcher.onTransformation = (result) => followers.push(result);
    dispatcher.check([entry]);
    try {
      const result = await (entry.kind === "schedule"
        ? runTick(dispatcher, entry, options)
        : dispatcher.transform(entry));
      // The tick may have been skipped for a due transformation that an earlier process never started.
      if (result.tick.status === "skipped") dispatcher.startReady([entry]);
      await dispatcher.idle();
      return [result, ...followers];
    } finally {
      await dispatcher.idle();
    }
  });
}

async function runTick(
  dispatcher: Dispatcher,
  schedule: Schedule,
  options: DispatchOptions & OneTick,
): Promise<TickResult> {
  const { clock } = dispatcher.services;
  const { signal = new AbortController().signal, onEvent, orchestrated } = options;
  const at = tickAt(schedule, options.asOf, clock.now());
  if (schedule.timetable.dayOff(at)) return dispatcher.tick(schedule, at);

  const start = at + delayOf(schedule);
  if (start > clock.now()) {
    onEvent?.({ type: "waiting", reason: `late records from before ${isoTime(at)}`, until: start });
    await clock.sleepUntil(start, signal);
    if (signal.aborted) throw new ConnectorError("fatal", "stopped on request, before anything was read");
  }
  const deadline = at + (schedule.sla ?? Infinity);
  return withAlarm(
    clock,
    // A rerun of an old tick has no deadline left to miss.
    orchestrated || deadline < clock.now() ? Infinity : deadline,
    () => dispatcher.alert(schedule, "sla_missed", at, `${describeDeadline(schedule, at)}. The run is still going`),
    () => dispatcher.tick(schedule, at),
  );
}

/**
 * The tick that `asOf` names. A date is that day's last tick. A time is itself or, with `data_days`, the last tick by
 * then.
 */
function tickAt({ name, timezone, timetable, data_days }: Schedule, asOf: string | undefined, now: number): number {
  const instant = asOf === undefined ? undefined : readInstant(asOf, timezone);
  const time = asOf === undefined ? now : (instant?.toMillis() ?? parseTime(asOf, now));
  if (time > now + CLOCK_SKEW) throw new ConfigError(`--as-of ${asOf} is in the future`);
  if (!instant || asOf?.length !== "2027-01-31".length) return data_days ? timetable.before(time + 1) : time;
  const tick = timetable.before(Math.min(+instant.endOf("day"), now) + 1);
  if (tick < time)
    throw new ConfigError(`${name} has had no tick on ${asOf}. To run it anyway, give a time of day too`);
  return tick;
}

/**
 * Sends the alert that an orchestrator or a user asks for. For a tick on a day off, sends none and returns undefined.
 */
export function sendAlert(
  options: AgendaOptions & OneTick & { event: Alert["event"]; reason?: string },
): Promise<Alert | undefined> {
  return withServices(options, async ({ agenda, clock, log }) => {
    const { name, asOf, event } = options;
    const entry = agenda.named(name);
    const schedule = entry.kind === "schedule" ? entry : undefined;
    const at = schedule ? tickAt(schedule, asOf, clock.now()) : parseTime(asOf ?? "0", clock.now());
    if (asOf !== undefined && schedule?.timetable.dayOff(at)) return undefined;
    const usual = event === "sla_missed" && schedule ? describeDeadline(schedule, at) : "no reason was given";
    const alert = composeAlert(entry, event, at, options.reason ?? usual);
    if (!agenda.alertTarget(entry)) throw new ConfigError(`${name} has no on_failure to send an alert to`);
    await deliver(agenda, entry, alert, log);
    return alert;
  });
}
