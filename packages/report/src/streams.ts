import type { Connection, Generation, StreamGenerations } from "connector/runner";
import type { Agenda } from "connector/scheduler";
import { type Coverage, coverageOf } from "./coverage.js";
import { HEALTHS } from "./health.js";
import type { Period, Read, Run } from "./runs.js";
import type { Status, StreamStatus } from "./status.js";

export interface StreamReport extends StreamStatus {
  staleAfter: number;
  /** The tightest of its schedules' SLAs, and how their ticks fared in the period. */
  sla?: { within: number; met: number; judged: number };
  generations: Generation[];
  /** Rows loaded in each equal part of the period. */
  loaded: number[];
  flagged: number;
  coverage?: Coverage;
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
  const reads = new Map<string, Read[]>(readings.current.streams.map(({ stream }) => [stream, []]));
  for (const run of readings.runs.toReversed())
    for (const attempt of run.attempts) reads.get(attempt.stream)?.push({ run, attempt });
  return readings.current.streams
    .map((status) => describeStream(status, reads.get(status.stream) ?? [], readings))
    .sort((a, b) => HEALTHS.indexOf(a.health) - HEALTHS.indexOf(b.health) || b.flagged - a.flagged);
}

function describeStream(status: StreamStatus, reads: Read[], readings: Readings): StreamReport {
  const { connection, tables, agenda, runs, period } = readings;
  const promises = (agenda?.syncsOf(connection.name, status.stream) ?? []).flatMap(({ name, sla }) =>
    sla === undefined ? [] : { name, sla },
  );
  const judged = runs.filter(({ lane, metSla }) => metSla !== undefined && promises.some(({ name }) => name === lane));
  const within = Math.min(...promises.map(({ sla }) => sla));
  const met = judged.filter(({ metSla }) => metSla).length;
  return {
    ...status,
    staleAfter: connection.streamSettings(status.stream).stale_after,
    sla: promises.length > 0 ? { within, met, judged: judged.length } : undefined,
    generations: tables?.find(({ stream }) => stream === status.stream)?.generations ?? [],
    loaded: rowsByPart(reads, period),
    flagged: reads.reduce((sum, { attempt }) => sum + attempt.flagged, 0),
    coverage: coverageOf(reads),
  };
}

function rowsByPart(reads: Read[], { from, to }: Period): number[] {
  const parts = Array<number>(PARTS_OF_PERIOD).fill(0);
  for (const { run, attempt } of reads) {
    const part = Math.min(PARTS_OF_PERIOD - 1, Math.floor((PARTS_OF_PERIOD * (run.at - from)) / (to - from)));
    parts[part] = (parts[part] ?? 0) + attempt.rows;
  }
  return parts;
}
