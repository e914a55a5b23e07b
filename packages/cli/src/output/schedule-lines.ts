import type { ComingTick, Explanation, TickResult } from "connector/scheduler";
import { formatDuration, isoTime } from "connector/time";
import { DateTime } from "luxon";
import { jobSummary } from "./job-summary.js";
import { table } from "./table.js";

function localTime(instant: string, zone: string): string {
  const time = DateTime.fromISO(instant, { zone, locale: "en-US" });
  return time.toFormat(`ccc yyyy-MM-dd HH:mm${time.second > 0 ? ":ss" : ""}`);
}

export function previewLines(runs: ComingTick[]): string[] {
  const rows = runs.flatMap(({ schedule, timezone, run, tick, startsAt, skipped, windows }) => {
    const local = (instant: string): string => localTime(instant, timezone);
    const wait = startsAt && startsAt !== tick ? `, starting at ${local(startsAt)}` : "";
    const reads = windows.map(
      ({ streams, from, to }) =>
        `${run} ${local(from)} to ${local(to)}${windows.length > 1 ? ` (${streams.join(", ")})` : ""}`,
    );
    const work = skipped ? [`skipped: ${skipped}`] : reads.length > 0 ? reads : [run];
    return work.map((line) => [local(tick), timezone, schedule, line + wait]);
  });
  return table(["tick", "zone", "schedule", "does"], rows);
}

export function explanationLines({ name, kind, timezone, ticks, waitingFor, recommendation }: Explanation): string[] {
  const rows = ticks.map(({ tick, status, startedAt, endedAt, rows: loaded, reason, metSla }) => [
    localTime(tick, timezone),
    status + (metSla === false ? ", SLA missed" : ""),
    startedAt && endedAt && formatDuration(Date.parse(endedAt) - Date.parse(startedAt)),
    loaded,
    reason ?? "",
  ]);
  const lines = rows.length > 0 ? table(["tick", "result", "took", "rows", "why"], rows) : ["It has not run here"];
  if (waitingFor?.length) lines.push(`Its next run waits for ${waitingFor.join(", ")}`);
  if (recommendation) {
    const [observed, interval] = [recommendation.observed, recommendation.interval].map(formatDuration);
    lines.push(`Nine runs in ten let the next one start within ${observed}. Recommended interval: ${interval}`);
  }
  return [`${kind} ${name} (${timezone})`, ...lines.map((line) => `  ${line}`), ""];
}

export function tickLines({ tick: { name, at, status, reason }, result }: TickResult): string[] {
  return [`${name} ${isoTime(at)}: ${status}${reason ? `: ${reason}` : ""}`, ...(result ? jobSummary(result) : [])];
}
