import { hash } from "node:crypto";
import {
  backfill,
  Connection,
  type ConnectionOptions,
  type JobResult,
  refresh,
  streamFacts,
  sync,
} from "connector/runner";
import type { Schedule } from "./agenda.js";

export interface LoadRequest {
  jobId: string;
  /** The instant that a sync acts at. */
  asOf: number;
  signal: AbortSignal;
}

/** All that a schedule asks of the runner. */
export interface Loader {
  load(schedule: Schedule, request: LoadRequest): Promise<JobResult>;
  /** Where the last window ended, for each stream that has windows and has completed a read. */
  positions(schedule: Schedule, signal: AbortSignal): Promise<[stream: string, position: number][]>;
}

/** The same for a tick on every machine and every time, so that a retry resumes the job. */
export function jobIdOf({ name, connection, run }: Schedule, tick: number): string {
  const digits = hash("sha256", JSON.stringify([name, connection, run.text, tick]));
  // Version 8 is the UUID whose bits an application chooses.
  return digits.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
}

export function runnerLoader({ connectors, config, onEvent }: ConnectionOptions): Loader {
  const optionsFor = ({ connection, streams }: Schedule, signal: AbortSignal): ConnectionOptions => ({
    connectors,
    config,
    onEvent,
    connection,
    streams,
    signal,
  });
  const asText = (duration: number | undefined): string | undefined =>
    duration === undefined ? undefined : `${duration}ms`;

  return {
    load(schedule, { jobId, asOf, signal }) {
      const { run, overlap, buffer } = schedule;
      const options = { ...optionsFor(schedule, signal), jobId, overlap: asText(overlap), buffer: asText(buffer) };
      if (run.command === "refresh") return refresh({ ...options, ...run.options });
      if (run.command === "backfill") return backfill({ ...options, ...run.options });
      return sync({ ...options, asOf: new Date(asOf).toISOString() });
    },
    positions: (schedule, signal) =>
      Connection.use(optionsFor(schedule, signal), async (connection) =>
        (await streamFacts(connection)).flatMap(({ stream, syncedAt, currentUntil }): [string, number][] => {
          const isIncremental = connection.streamSettings(stream).load_strategy !== "full_refresh";
          return isIncremental && syncedAt && currentUntil ? [[stream, currentUntil]] : [];
        }),
      ),
  };
}
