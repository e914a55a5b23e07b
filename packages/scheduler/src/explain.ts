import { isoTime } from "connector/time";
import type { Entry, Schedule } from "./agenda.js";
import { type AgendaOptions, type SchedulerServices, withServices } from "./services.js";
import type { Tick } from "./tick-history.js";

/** A tick as users see it. `reason` says why it was skipped, or why it failed. */
export interface TickRecord extends Omit<Tick, "name" | "at" | "startedAt" | "endedAt" | "consumed"> {
  tick: string;
  startedAt?: string;
  endedAt?: string;
  /** Left out without an SLA, on a day off, and while the deadline can still be met. */
  metSla?: boolean;
}

export interface Explanation {
  name: string;
  kind: Entry["kind"];
  connections: string[];
  timezone: string;
  /** Newest first. */
  ticks: TickRecord[];
  /** The upstreams that a transformation now waits for. */
  waitingFor?: string[];
  /**
   * In milliseconds: the 90th percentile of how long a run and its transformations take, and a round interval above it.
   */
  recommendation?: { observed: number; interval: number };
}

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
// Those that divide an hour or a day, as cron needs.
const ROUND_INTERVALS = [1, 2, 5, 10, 15, 30, 60, 120, 180, 240, 360, 480, 720].map((minutes) => minutes * MINUTE);
const TICKS_OBSERVED = 200;

/** What became of the latest ticks on this machine, and why. */
export function explain(options: AgendaOptions & { limit?: number }): Promise<Explanation[]> {
  return withServices(options, (services) => {
    const { agenda, ticks, dependencies } = services;
    const entries = agenda.select(options.names, options.connection);
    return ticks.exclusively(() =>
      entries.map((entry) => ({
        name: entry.name,
        kind: entry.kind,
        connections: agenda.connectionsOf(entry),
        timezone: entry.kind === "schedule" ? entry.timezone : "UTC",
        ticks: ticks.latest(entry.name, options.limit ?? 20).map((tick) => toRecord(services, entry, tick)),
        ...(entry.kind === "schedule"
          ? { recommendation: recommend(services, entry) }
          : { waitingFor: ticks.running(entry.name) ? [] : dependencies.awaited(entry) }),
      })),
    );
  });
}

function toRecord({ ticks, clock }: SchedulerServices, entry: Entry, tick: Tick): TickRecord {
  const { name, at, startedAt, endedAt, consumed: _, ...facts } = tick;
  const iso = (time: number | undefined): string | undefined => (time === undefined ? undefined : isoTime(time));
  const sla = entry.kind === "schedule" && !entry.timetable.dayOff(at) ? entry.sla : undefined;
  const metSla =
    sla === undefined ? undefined : ticks.succeededBy(name, at, at + sla) || (clock.now() < at + sla && undefined);
  return { tick: isoTime(at), ...facts, startedAt: iso(startedAt), endedAt: iso(endedAt), metSla };
}

/** Only for a schedule that had ticks skipped because its last run, or a transformation, was in the way. */
function recommend(
  { agenda, ticks }: SchedulerServices,
  { name, connection }: Schedule,
): Explanation["recommendation"] {
  const recent = ticks.latest(name, TICKS_OBSERVED);
  if (!recent.some(({ cause }) => cause === "still_running" || cause === "transformation")) return undefined;
  const followers = agenda.downstreamOf(connection).map((each) => ticks.latest(each.name, TICKS_OBSERVED));
  const cycles = recent.flatMap(({ status, startedAt, endedAt }) => {
    if (status !== "succeeded" || startedAt === undefined || endedAt === undefined) return [];
    const freedAt = followers.map((runs) => runs.findLast((run) => run.at >= endedAt)?.endedAt ?? endedAt);
    return Math.max(endedAt, ...freedAt) - startedAt;
  });
  const observed = cycles.sort((a, b) => a - b)[Math.ceil(cycles.length * 0.9) - 1];
  if (observed === undefined) return undefined;
  const interval = ROUND_INTERVALS.find((round) => round > observed) ?? (Math.floor(observed / DAY) + 1) * DAY;
  return { observed, interval };
}
