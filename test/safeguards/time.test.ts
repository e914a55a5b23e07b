import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { DateTime } from "luxon";
import { describe, expect, test } from "vitest";
import { onEachDestination } from "../support/destinations.js";
import { createProject } from "../support/project.js";
import { ago, DAY, HOUR, startSprout } from "../support/sprout.js";
import { APPENDING, iso, series, spelled, timeProject } from "./time-project.js";

const LOCAL = "yyyy-MM-dd'T'HH:mm:ss";

describe("a cursor and its column read a value alike", () => {
  const first = "2025-10-20T17:00:00Z";
  test.for([
    ["timeWindows, no offset", {}, {}, "2025-10-20T12:00:00.123456", "2025-10-20T17:00:00.123456Z"],
    ["dayWindows, no offset", { cursor: "dayWindows" }, {}, "2025-10-20 12:00", first],
    ["highestTime, no offset", { cursor: "highestTime" }, {}, "2025-10-20T12:00:00", first],
    ["an offset", {}, {}, "2025-10-20T19:00:00+02:00", first],
    [
      "a format",
      { options: { format: "dd.MM.yyyy HH:mm:ss.u" } },
      {},
      "20.10.2025 12:00:00.000007",
      "2025-10-20T17:00:00.000007Z",
    ],
    ["a format with an offset", { options: { format: "dd.MM.yyyy HH:mm ZZ" } }, {}, "20.10.2025 19:00 +02:00", first],
    ["a format whose Z is only a letter", { options: { format: `${LOCAL}'Z'` } }, {}, "2025-10-20T12:00:00Z", first],
    ["a date's format", { type: "date", options: { format: "MM/dd/yyyy" } }, {}, "10/20/2025", "2025-10-20"],
    [
      "a date as a number",
      { cursor: "dayWindows", type: "integer", options: { format: "yyyyMMdd" } },
      { stamp: "date" },
      20251020,
      "2025-10-20",
    ],
    ["epoch seconds", { type: "integer" }, { stamp: "timestamp" }, 1760979600.000123, "2025-10-20T17:00:00.000123Z"],
    ["epoch milliseconds", { type: "integer" }, { stamp: "local_timestamp" }, 1760979600500, "2025-10-20T12:00:00.5"],
  ])("%s", async ([, config, column_types, stamp, stored]) => {
    const record = { id: 0, stamp, paid: "2025-12-01T12:00:00" };
    const project = timeProject(config, [{ instant: Date.parse(first), record }], { column_types });
    await project.ok("sync");
    expect(await project.rows("select stamp, paid, _meta from items")).toEqual([
      [stored, "2025-12-01T18:00:00Z", null],
    ]);
  });

  test.for(["timeWindows", "highestTime"])("%s loses nothing in the hour that the clocks repeat", async (cursor) => {
    const entries = series("2025-11-02T05:10:00Z", 12, HOUR / 3, spelled(LOCAL));
    const project = timeProject({ cursor, options: { ascending: true } }, [], { ...APPENDING, buffer: 0 });
    for (const asOf of ["2025-11-02T06:55:00Z", "2025-11-02T07:20:00Z", "2025-11-02T12:00:00Z"]) {
      project.serve(entries.filter(({ instant }) => instant < Date.parse(asOf)));
      await project.ok("sync", "--as-of", asOf);
    }
    const secondPass = (instant) => iso(instant).startsWith("2025-11-02T07");
    expect(await project.column("stamp")).toEqual(
      entries.map(({ instant }) => iso(secondPass(instant) ? instant - HOUR : instant)),
    );
  });

  test("a time that the clocks skip is in the window that its column says", async () => {
    const entry = { instant: Date.parse("2026-03-08T08:30:00Z"), record: { id: 0, stamp: "2026-03-08T02:30:00" } };
    const project = timeProject({}, [entry], { ...APPENDING, buffer: 0 });
    await project.ok("sync", "--as-of", "2026-03-08T08:30:00Z");
    await project.ok("sync", "--as-of", "2026-03-08T08:30:01Z");
    expect(await project.column("stamp")).toEqual(["2026-03-08T08:30:00Z"]);
  });

  test.for([
    [{}, "2025-10-20T22:00:00", "2025-10-21"],
    [{ type: "integer" }, 1761015600, "2025-10-21"],
    [{ type: "date", options: { zone: "Asia/Tokyo", format: "dd.MM.yyyy" } }, "21.10.2025", "2025-10-21"],
  ])("so does the archive: %j", async ([config, stamp, day]) => {
    const entry = { instant: Date.parse("2025-10-21T03:00:00Z"), record: { id: 0, stamp } };
    const project = timeProject(config, [entry], { load_strategy: "historical" }, { archive: { url: "raw" } });
    await project.ok("sync");
    const paths = readdirSync(join(project.directory, "raw"), { recursive: true }).join("\n");
    expect([...new Set(paths.match(/(?<=:\d\d\/)\d{4}-\d\d-\d\d/g))]).toEqual([day]);
  });
});

onEachDestination("backfill --remove", (destination) => {
  // The range cuts two days, and begins in the second pass through the hour that the clocks repeat.
  const range = ["--since", "2025-11-02T07:30:00Z", "--until", "2025-11-04T15:00:00Z"];
  const hourly = (spell) => series("2025-10-31T05:00:00Z", 168, HOUR, spell);
  const noons = (spell) => series("2025-10-31T17:00:00Z", 7, DAY, spell);
  const HOURS = ["2025-11-02T06:00:00Z", "2025-11-04T15:00:00Z"];
  const DAYS = ["2025-11-02T05:00:00Z", "2025-11-05T06:00:00Z"];
  const epoch = (instant, id) => (id % 2 === 0 ? instant : instant / 1000);

  test.for([
    ["timestamp", {}, hourly(spelled(LOCAL)), HOURS],
    [
      "timestamp",
      { cursor: "dayWindows", options: { format: "dd/MM/yyyy HH" } },
      hourly(spelled("dd/MM/yyyy HH")),
      HOURS,
    ],
    ["local_timestamp", {}, hourly(spelled(LOCAL)), HOURS],
    ["date", { cursor: "dayWindows" }, noons(spelled("yyyy-MM-dd")), DAYS],
    ["date", {}, noons(spelled("yyyy-MM-dd")), DAYS],
    ["timestamp", { cursor: "dayWindows", type: "date" }, noons(spelled("yyyy-MM-dd")), DAYS],
    ["integer", {}, hourly(epoch), HOURS],
    ["number", {}, hourly(epoch), HOURS],
  ])("replaces exactly what it reads, by a %s column: %j", async ([type, config, entries, [from, to]]) => {
    // An appending table shows both mistakes: a row that is read and not removed comes twice.
    const settings = { ...APPENDING, column_types: { stamp: type } };
    const project = timeProject(config, entries, settings, { destination: destination.fresh() });
    await project.ok("sync");
    const isDeleted = ({ record }) => record.id % 3 === 0;
    project.serve(entries.filter((entry) => !isDeleted(entry)));
    await project.ok("backfill", ...range, "--remove");
    const isInRange = ({ instant }) => instant >= Date.parse(from) && instant < Date.parse(to);
    expect(await project.column("id")).toEqual(
      entries.filter((entry) => !(isDeleted(entry) && isInRange(entry))).map(({ record }) => record.id),
    );
  });

  test("leaves the rows before the start alone", async () => {
    const entries = series("2025-10-10T17:00:00Z", 6, DAY, spelled(LOCAL));
    const project = timeProject({}, entries, {}, { destination: destination.fresh() });
    await project.ok("sync");
    project.setOptions({ start: "2025-10-12" });
    project.serve(entries.slice(2, 5));
    await project.ok("backfill", "--since", "2025-10-01", "--remove");
    expect(await project.column("id")).toEqual([0, 1, 2, 3, 4]);
  });
});

describe("a field that has only dates", () => {
  // From 1 to 6 October, with windows that meet at the start of the 3rd and the 5th.
  const entries = series("2025-10-01T17:00:00Z", 6, DAY, spelled("yyyy-MM-dd"));
  const all = [0, 1, 2, 3, 4, 5];
  const dated = (filters, settings, more = {}) =>
    timeProject({ type: "date", filters, options: { step: "2d" }, ...more }, entries, settings);
  const onTheSixth = ["sync", "--as-of", "2025-10-06T20:00:00Z"];
  const onTheEighth = ["sync", "--as-of", "2025-10-08T20:00:00Z"];

  test.for([
    ["bothDays", onTheEighth],
    ["nothing", onTheEighth],
    ["firstDay", onTheSixth],
  ])("is appended once from an API that filters by %s", async ([filters, firstSync]) => {
    const project = dated(filters, APPENDING);
    await project.ok(...firstSync);
    await project.ok("sync", "--as-of", "2025-10-09T20:00:00Z");
    await project.ok("backfill", "--since", "2025-10-02T12:00:00Z", "--until", "2025-10-03T12:00:00Z", "--remove");
    expect(await project.column("id")).toEqual(all);
  });

  test("is not appended from a window that ends within its day, and dayWindows goes on from there", async () => {
    const project = dated("bothDays", APPENDING);
    expect(await project.run(...onTheSixth)).toMatchObject({ code: 3, stderr: expect.stringContaining("dayWindows") });
    project.setOptions({}, { cursor: "dayWindows" });
    await project.ok(...onTheEighth);
    expect(await project.column("id")).toEqual(all);
  });

  test.for([{}, { ...APPENDING, load_strategy: "full_refresh" }])(
    "is loaded on its own day with %j",
    async (settings) => {
      const project = dated("bothDays", settings);
      await project.ok(...onTheSixth);
      await project.ok(...onTheSixth);
      expect(await project.column("id")).toEqual(all);
    },
  );

  test.for(["timeWindows", "dayWindows"])(
    "is not doubled by a %s backfill that begins after its midnight",
    async (cursor) => {
      const project = dated("bothDays", APPENDING, { cursor, type: "timestamp" });
      await project.ok(...onTheEighth);
      await project.ok("backfill", "--since", "2025-10-02T12:00:00Z", "--until", "2025-10-04T05:00:00Z", "--remove");
      expect(await project.column("id")).toEqual(all);
    },
  );
});

describe("backfill", () => {
  test("--remove by a text column is refused, with a remedy that works", async () => {
    const entries = series("2025-10-10T17:00:00Z", 4, DAY, spelled(LOCAL));
    const project = timeProject({ type: "string" }, entries);
    const backfill = ["backfill", "--since", "2025-10-12", "--remove"];
    await project.ok("sync");
    expect(await project.run(...backfill)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("column_types: { stamp: timestamp }"),
    });
    project.configure({ streams: { items: { column_types: { stamp: "timestamp" } } } });
    await project.ok("refresh", "--remove");
    project.serve(entries.slice(0, 3));
    await project.ok(...backfill);
    expect(await project.column("id")).toEqual([0, 1, 2]);
  });

  test("--remove does not double an appended record that has no time", async () => {
    const entries = series("2025-10-10T17:00:00Z", 3, DAY, (instant, id) => (id === 1 ? null : iso(instant)));
    const project = timeProject({}, entries, APPENDING);
    await project.ok("sync");
    await project.ok("backfill", "--since", "2025-10-01", "--remove");
    expect(await project.column("id")).toEqual([0, 1, 2]);
  });

  test("loads nothing from before start_date", async () => {
    const { source, guidsBefore } = await startSprout();
    const start_date = ago(5 * DAY);
    const project = createProject({
      source: { ...source, config: { ...source.config, start_date } },
      streams: { messages: {} },
    });
    const until = ago(DAY);
    await project.ok("backfill", "--since", "30d", "--until", until);
    const tooOld = guidsBefore(start_date);
    expect(tooOld).not.toEqual([]);
    expect((await project.rows("select guid from messages")).flat().sort()).toEqual(
      guidsBefore(until).filter((guid) => !tooOld.includes(guid)),
    );
    expect((await project.ok("backfill", "--since", "30d", "--until", "10d")).streams).toMatchObject([
      { status: "skipped", reason: expect.stringContaining("before the stream's start") },
    ]);
  });
});

describe("the promised window is the one that is read", () => {
  const PATHS = { messages: "/messages", post_analytics: "/analytics/posts", profile_analytics: "/analytics/profiles" };
  const streams = Object.fromEntries(Object.keys(PATHS).map((stream) => [stream, {}]));

  /** The ranges that a stream asked the simulator for, oldest first, leaving out the search for changes. */
  function asked(simulator, stream) {
    const midnight = (date, days = 0) => iso(+DateTime.fromISO(date, { zone: "America/Los_Angeles" }).plus({ days }));
    const ranges = simulator.requests
      .filter(({ path, body }) => path.endsWith(PATHS[stream]) && !`${body.filters}`.includes("action_last_update"))
      .map(({ body }) => /(created_time|reporting_period)\.in\((.+?)\.{2,3}(.+?)\)/.exec(`${body.filters}`))
      .map(([, field, from, to]) =>
        field === "created_time" ? `${from}Z ${to}Z` : `${midnight(from)} ${midnight(to, 1)}`,
      );
    return [...new Set(ranges)].sort().map((range) => ({ from: range.split(" ")[0], to: range.split(" ")[1] }));
  }

  test("by a dry run: at first, with a lookback, and with missing history or a new partition", async () => {
    const { simulator, source } = await startSprout({ since: ago(90 * DAY), messagesPerDay: 1 });
    const sourceWith = (config) => ({ ...source, config: { ...source.config, ...config } });
    const project = createProject({ streams });
    const [recently, earlier] = [ago(62 * DAY), ago(80 * DAY)];
    for (const [asOf, config, messageRanges] of [
      [ago(4 * DAY), { start_date: recently, profile_ids: [2001] }, 1],
      [ago(3 * DAY), { start_date: recently, profile_ids: [2001] }, 1],
      [ago(2 * DAY), { start_date: earlier, profile_ids: [2001] }, 2],
    ]) {
      project.configure({ source: sourceWith(config) });
      const promised = await project.ok("sync", "--dry-run", "--as-of", asOf);
      simulator.requests.length = 0;
      await project.ok("sync", "--as-of", asOf);
      for (const { stream, ranges } of promised) expect(ranges, stream).toEqual(asked(simulator, stream));
      expect(promised[0].ranges).toHaveLength(messageRanges);
    }
    project.configure({ source: sourceWith({ start_date: earlier }) });
    expect((await project.ok("sync", "--dry-run"))[0].window.from).toBe(earlier);
  });

  test("by a dry run of a stream with partitions, or whose day has not ended", async () => {
    const project = timeProject({ cursor: "dayWindows", partitions: ["eu"] }, []);
    await project.ok("sync", "--as-of", "2025-10-10T12:00:00Z");
    const dryRun = async () => (await project.run("sync", "--dry-run", "--as-of", "2025-10-10T20:00:00Z")).stdout;
    expect(await dryRun()).toContain("reading nothing yet");
    project.setOptions({}, { partitions: ["eu", "us"] });
    expect(await dryRun()).toContain("reading from 2025-10-01T05:00:00Z to 2025-10-10T05:00:00Z");
  });

  test("by a preview, which has no token and makes no request", async () => {
    const { simulator, source } = await startSprout({ since: ago(62 * DAY), messagesPerDay: 1 });
    const project = createProject(
      { source: { ...source, config: { ...source.config, token: `\${TIME_TEST_TOKEN}` } }, streams },
      { schedules: { often: { cron: "0 */12 * * *", overlap: "2h" } } },
    );
    const [before, run] = await project.ok("schedule", "preview", "--as-of", ago(3 * DAY), "--count", "2");
    expect([simulator.requests, existsSync(join(project.directory, "state"))]).toEqual([[], false]);

    project.env.TIME_TEST_TOKEN = simulator.token;
    await project.ok("schedule", "run", "often", "--once", "--as-of", before.tick);
    simulator.requests.length = 0;
    await project.ok("schedule", "run", "often", "--once", "--as-of", run.tick);
    expect(run.windows).toEqual(
      Object.keys(PATHS).map((stream) => ({ streams: [stream], ...asked(simulator, stream)[0] })),
    );
  });

  test("a preview shows no window that hangs on a missing variable, or on a source that might connect", async () => {
    const schedules = { hourly: { cron: "0 * * * *" } };
    const project = timeProject({ options: { lookback: `\${TIME_TEST_LOOKBACK}s` } }, [], {}, {}, { schedules });
    const windows = async () =>
      (await project.ok("schedule", "preview", "--as-of", "2026-06-01T11:30:00Z", "--count", "1"))[0].windows;
    expect(await windows()).toEqual([]);
    project.env.TIME_TEST_LOOKBACK = "7200";
    expect(await windows()).toEqual([{ streams: ["items"], from: "2026-06-01T08:30:00Z", to: "2026-06-01T11:30:00Z" }]);

    const connecting = project.write(
      "connecting.ts",
      `import { writeFileSync } from "node:fs";
       import { defineSource } from "connector/sdk";
       import { z } from "zod";
       const connect = () => writeFileSync("connected", "");
       export default defineSource({ name: "connecting", config: z.object({}), connect, streams: () => ({}) });`,
    );
    project.configure({ source: { type: connecting }, streams: undefined });
    const hasConnected = () => existsSync(join(project.directory, "connected"));
    expect([await windows(), hasConnected()]).toEqual([[], false]);
    await project.ok("discover");
    expect(hasConnected()).toBe(true);
  });
});
