import type { Connection, Generation, StreamGenerations } from "connector/runner";
import type { Agenda } from "connector/scheduler";
import { coverageOf, type WindowCoverage } from "./coverage.js";
import { HEALTHS } from "./health.js";
import type { Period, Run, RunAttempt } from "./runs.js";
import type { Status, StreamStatus } from "./status.js";

export interface StreamReport extends StreamStatus {
  staleAfter: number;
  /** The tightest of its schedules' SLAs, and how their ticks fared in the period. */
  sla?: { within: number; met: number; judged: number };
  generations: Generation[];
  /** Rows loaded in each equal part of the period. */
  loaded: number[];
  flagged: number;
  coverage?: WindowCoverage;
}

interface Readings {
  connection: Pick<Connection, "name" | "streamSettings">;
  current: Status;
  tables?: StreamGenerations[];
  agenda?: Agenda;
  runs: Run[];
  period: Period;
}

const PARTS_OF_PERIOD = 14;

/** Those that need attention come first. */
export function describeStreams(readings: Readings): StreamReport[] {
  const attempts = new Map<string, RunAttempt[]>(readings.current.streams.map(({ stream }) => [stream, []]));
  for (const run of readings.runs.toReversed())
    for (const attempt of run.attempts) attempts.get(attempt.stream)?.push({ run, attempt });
  return readings.current.streams
    .map((status) => describeStream(status, attempts.get(status.stream) ?? [], readings))
    .sort((a, b) => HEALTHS.indexOf(a.health) - HEALTHS.indexOf(b.health) || b.flagged - a.flagged);
}

function describeStream(status: StreamStatus, attempts: RunAttempt[], readings: Readings): StreamReport {
  const { connection, tables, agenda, runs, period } = readings;
  const slas = (agenda?.syncsOf(connection.name, status.stream) ?? []).flatMap(({ name, sla }) =>
    sla === undefined ? [] : { name, sla },
  );
  const judged = runs.filter(({ track, metSla }) => metSla !== undefined && slas.some(({ name }) => name === track));
  const within = Math.min(...slas.map(({ sla }) => sla));
  const met = judged.filter(({ metSla }) => metSla).length;
  return {
    ...status,
    staleAfter: connection.streamSettings(status.stream).stale_after,
    sla: slas.length > 0 ? { within, met, judged: judged.length } : undefined,
    generations: tables?.find(({ stream }) => stream === status.stream)?.generations ?? [],
    loaded: rowsByPart(attempts, period),
    flagged: attempts.reduce((sum, { attempt }) => sum + attempt.flagged, 0),
    coverage: coverageOf(attempts),
  };
}

function rowsByPart(attempts: RunAttempt[], { from, to }: Period): number[] {
  const parts = Array<number>(PARTS_OF_PERIOD).fill(0);
  for (const { run, attempt } of attempts) {
    const part = Math.min(PARTS_OF_PERIOD - 1, Math.floor((PARTS_OF_PERIOD * (run.at - from)) / (to - from)));
    parts[part] = (parts[part] ?? 0) + attempt.rows;
  }
  return parts;
}
