import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import duckdb from "connector/destination-duckdb";
import * as schedules from "connector/scheduler";
import { ConnectorError, defineSource, defineStream, timeWindows } from "connector/sdk";
import { DateTime } from "luxon";
import { z } from "zod";
import { temporaryFolder } from "../support/project.js";

export { schedules };
export const NEW_YORK = "America/New_York";
export const RECORD_ALERT = ["sh", "-c", "cat >> alerts"];

export class ManualClock {
  readonly #sleepers = new Set<{ time: number; wake(): void }>();

  constructor(private time: number) {}

  now = () => this.time;

  sleepUntil(time: number, signal: AbortSignal) {
    return new Promise<void>((resolve) => {
      const sleeper = {
        time,
        wake: () => {
          this.#sleepers.delete(sleeper);
          resolve();
        },
      };
      this.#sleepers.add(sleeper);
      signal.addEventListener("abort", sleeper.wake);
      if (signal.aborted || time <= this.time) sleeper.wake();
    });
  }

  set(time: number) {
    this.time = time;
    for (const sleeper of this.#sleepers) if (sleeper.time <= time) sleeper.wake();
  }

  isAwaited = (time: number) => [...this.#sleepers].some((sleeper) => sleeper.time === time);
}

export interface Read {
  connection: string;
  stream: string;
  from: number;
  to: number;
  signal: AbortSignal;
}

/** A source with two windowed streams, whose pages come from `read`. */
export function feedSource(start: string, read: (request: Read) => AsyncIterable<{ id: number; at: string }[]>) {
  return defineSource({
    name: "feed",
    config: z.object({ connection: z.string().default("") }),
    streams({ connection }) {
      const named = (stream: string) =>
        defineStream({
          schema: z.object({ id: z.int(), at: z.iso.datetime() }),
          primaryKey: ["id"],
          cursor: timeWindows("at", { start, step: "999d", ascending: true }),
          read: ({ window, signal }) => read({ connection, stream, from: +window.from, to: +window.to, signal }),
        });
      return { events: named("events"), notes: named("notes") };
    },
  });
}

/** A project on a clock that the test moves. Times are written without an offset, in `zone`. */
export function createWorld(
  start: string,
  topLevel: object,
  { zone = "utc", connections = ["a"], streams = ["events"] } = {},
) {
  const directory = temporaryFolder();
  const time = (text: string) =>
    +DateTime.fromISO(text.length === 5 ? `${start.slice(0, 10)}T${text}` : text, { zone });
  const show = (instant: number | string, format = "ccc HH:mm") =>
    DateTime.fromMillis(+new Date(instant), { zone, locale: "en-US" }).toFormat(format);
  const clock = new ManualClock(time(start));
  const settingsOf = (connection: string) => ({
    source: { type: "feed", config: { connection } },
    destination: { type: "duckdb", config: { path: join(directory, `${connection}.duckdb`) } },
    streams: Object.fromEntries(streams.map((stream) => [stream, {}])),
  });
  const config = join(directory, "connector.yaml");
  const all = Object.fromEntries(connections.map((name) => [name, settingsOf(name)]));
  writeFileSync(config, JSON.stringify({ connections: all, ...topLevel }));

  const source = feedSource("2025-01-01", async function* (read) {
    world.reads.push(read);
    await world.onRead(read);
    yield [];
  });
  const connectors = { source: async () => source, destination: async () => duckdb };
  const options = { config, clock, connectors };

  const world = {
    directory,
    clock,
    options,
    time,
    show,
    reads: [] as Read[],
    onRead: (_read: Read): unknown => undefined,
    windows: () => world.reads.map(({ from, to }) => `${show(from)} - ${show(to)}`),

    alerts(file = "alerts") {
      const path = join(directory, file);
      const lines = existsSync(path) ? readFileSync(path, "utf8").trim().split("\n") : [];
      return lines.map((line) => JSON.parse(line));
    },

    explain: async (name: string) => (await schedules.explain({ ...options, names: [name], limit: 100 }))[0],

    /** Oldest first, as "TIME status-or-cause". */
    async ticks(name: string, format = "HH:mm") {
      const { ticks } = await world.explain(name);
      return ticks.reverse().map(({ tick, status, cause }) => `${show(tick, format)} ${cause ?? status}`);
    },

    /** One life of a scheduler. `until` lets runs end at once, and `pass` leaves them running. */
    run(script: (moves: Record<"until" | "pass", (time: string) => Promise<void>>) => Promise<unknown>) {
      return schedules.Scheduler.use(options, (scheduler) => {
        const move = (settle: () => unknown) => async (end: string) => {
          for (;;) {
            const next = scheduler.step();
            await settle();
            if (clock.now() >= time(end)) return;
            clock.set(Math.min(next, time(end)));
          }
        };
        return script({ until: move(() => scheduler.dispatcher.idle()), pass: move(() => {}) });
      });
    },
  };
  return world;
}

export function fail(): never {
  throw new ConnectorError("fatal", "the source is down");
}

/** Lasts until the run is stopped. */
export const hang = ({ signal }: Read) =>
  new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
