import { ConfigError, ConnectorError } from "connector/contracts";
import { isoTime, parseTime, readInstant } from "connector/time";
import type { Schedule } from "./agenda.js";
import { type Alert, composeAlert, deliver, describeDeadline } from "./alerts.js";
import { CLOCK_SKEW, withAlarm } from "./clock.js";
import { type AgendaOptions, withContext } from "./context.js";
import { Dispatcher, type DispatchOptions, type Outcome } from "./dispatcher.js";
import { delayOf } from "./windows.js";

export interface OneTick {
  /** A schedule or a transformation. */
  name: string;
  /** An instant, an age, or a date, which means that day's last tick. Without an offset: in the schedule's zone. */
  asOf?: string;
}

/** Runs one tick, and then the transformations that it makes ready. The tick's own outcome comes first. */
export function runOnce(options: DispatchOptions & OneTick): Promise<Outcome[]> {
  return withContext(options, async (context) => {
    const entry = context.agenda.named(options.name);
    const dispatcher = new Dispatcher(context, options);
    const followers: Outcome[] = [];
    dispatcher.onTransformation = (outcome) => followers.push(outcome);
    dispatcher.check([entry]);
    try {
      const outcome = await (entry.kind === "schedule"
        ? runTick(dispatcher, entry, options)
        : dispatcher.transform(entry));
      // A skip may have been for a transformation that an earlier process did not get to.
      if (outcome.tick.status === "skipped") dispatcher.startReady([entry]);
      await dispatcher.idle();
      return [outcome, ...followers];
    } finally {
      await dispatcher.idle();
    }
  });
}

async function runTick(
  dispatcher: Dispatcher,
  schedule: Schedule,
  options: DispatchOptions & OneTick,
): Promise<Outcome> {
  const { clock } = dispatcher.context;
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

/** Data days come in whole intervals, so there a time means the last tick before it. Elsewhere it is the tick. */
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

/** Sends an alert on an orchestrator's word. Undefined if the tick is on a day off, which alerts nobody. */
export function sendAlert(
  options: AgendaOptions & OneTick & { event: Alert["event"]; reason?: string },
): Promise<Alert | undefined> {
  return withContext(options, async ({ agenda, clock, log }) => {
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
