import { describe, expect, test } from "vitest";
import { record, scriptedProject, state } from "../protocol/support.js";
import { onEachDestination } from "../support/destinations.js";
import { DAY, HOUR } from "../support/sprout.js";
import { APPENDING, iso, series, spelled, timeProject } from "./time-project.js";

const asOf = (time: string) => ["sync", "--as-of", `2025-10-${time}:00:00Z`];

onEachDestination("backfill --remove replaces a record whose time does not fit its column", (destination) => {
  // Each instant is a second before a day ends in Chicago, and the range holds the third to the sixth.
  const late = (spell) => series("2025-10-10T04:59:59Z", 8, DAY, spell);
  const range = ["--since", "2025-10-11T05:00:00Z", "--until", "2025-10-15T05:00:00Z"];

  test.for([
    ["a fraction of an epoch", "integer", late((instant) => instant / 1000 + 0.75), 1760072399],
    ["an ISO time among epochs", "integer", late(iso), 1760072399],
    ["a time of day", "date", late(iso), "2025-10-09"],
    ["another zone's midnight", "date", series("2025-10-10T00:00:00Z", 8, DAY, iso), "2025-10-09"],
  ])("%s", async ([, type, entries, firstCell]) => {
    const project = timeProject({ type }, entries, APPENDING, { destination: destination.fresh() });
    await project.ok("sync");
    project.serve(entries.filter(({ record }) => record.id !== 3));
    await project.ok("backfill", ...range, "--remove");
    expect(await project.column("id")).toEqual([0, 1, 2, 4, 5, 6, 7]);
    expect((await project.rows("select stamp, _meta from items where id = 0"))[0]).toMatchObject([
      firstCell,
      { changes: [{ field: "stamp", original: `${entries[0].record.stamp}` }] },
    ]);
  });
});

describe("an appended record with no usable cursor value", () => {
  const undated = (id, stamp = null) => ({ instant: Date.parse("2025-10-02"), record: { id, stamp } });

  test.for(["timeWindows", "dayWindows", "highestTime"])("is loaded once by %s", async (cursor) => {
    // So many that highestTime cannot remember them all.
    const dated = series("2025-10-01T12:00:00Z", 4100, 1000, iso).map((entry) => ({
      ...entry,
      record: { ...entry.record, id: -1 },
    }));
    const entries = [undated(1), undated(1), undated(2, "n/a"), ...dated];
    const project = timeProject({ cursor, filters: "nothing", options: { step: "2d" } }, entries, APPENDING);
    await project.ok(...asOf("06T12"));
    project.serve([undated(3), ...entries]);
    await project.ok(...asOf("09T12"));
    expect((await project.column("id")).filter((id) => id > 0)).toEqual([1, 1, 2, 3]);
  });

  test("is loaded once from an Airbyte source", async () => {
    const stream = {
      name: "a",
      json_schema: { properties: { id: { type: "integer" }, at: { type: "string" } } },
      supported_sync_modes: ["incremental"],
      default_cursor_field: ["at"],
    };
    const project = scriptedProject("airbyte", [stream], { streams: { a: APPENDING } });
    const sending = (id, at) => [record("a", { id: 0, at: null }), record("a", { id, at }), state("a", { at })];
    project.play(sending(1, "2025-10-01"), sending(2, "2025-10-02"));
    await project.ok("sync");
    await project.ok("sync");
    expect((await project.rows("select id from a order by 1")).flat()).toEqual([0, 1, 2]);
  });

  test("stops the stream where there are too many to remember", async () => {
    const entries = Array.from({ length: 10_001 }, (_, id) => undated(id, "yesterday"));
    const project = timeProject({}, entries, APPENDING);
    expect(await project.run("sync")).toMatchObject({ code: 3, stderr: expect.stringContaining("no usable stamp") });
  });
});

describe("an appending table of dates, whose last window ended within a day", () => {
  // Two records a day, from 1 to 6 October. The first sync ends between those of the 6th.
  const entries = series("2025-10-01T11:00:00Z", 12, 12 * HOUR, spelled("yyyy-MM-dd"));
  const all = entries.map(({ record }) => record.id);
  const madeByFirstRelease = async (filters) => {
    const project = timeProject({ cursor: "firstRelease", type: "date", filters }, entries.slice(0, 11), APPENDING);
    await project.ok(...asOf("06T20"));
    project.serve(entries);
    return project;
  };

  test.for(["instants", "firstDay"])("goes on from 0.1.0 where the API filters by %s", async (filters) => {
    const project = await madeByFirstRelease(filters);
    project.setOptions({}, { cursor: "timeWindows" });
    await project.ok(...asOf("08T20"));
    expect(await project.column("id")).toEqual(all);
  });

  test("stops where 0.1.0 may have loaded that day, with a remedy that works", async () => {
    const project = await madeByFirstRelease("bothDays");
    for (const cursor of ["timeWindows", "dayWindows"]) {
      project.setOptions({}, { cursor });
      expect(await project.run(...asOf("08T20"))).toMatchObject({
        code: 3,
        stderr: expect.stringMatching(/2025-10-06.*refresh --remove/),
      });
    }
    expect(await project.column("id")).toEqual(all.slice(0, 11));
    await project.ok("refresh", "--remove");
    expect(await project.column("id")).toEqual(all);
  });

  test("gets that day from dayWindows, after timeWindows has stopped", async () => {
    const config = { type: "date", filters: "bothDays", options: { step: "36h" } };
    const project = timeProject(config, entries.slice(4), APPENDING);
    expect((await project.run(...asOf("03T20"))).code).toBe(3);
    project.serve(entries.slice(2));
    project.setOptions({}, { cursor: "dayWindows" });
    await project.ok(...asOf("08T20"));
    expect(await project.column("id")).toEqual(all.slice(2));
  });
});

describe("a cursor with a format orders a key's versions", () => {
  const version = (stamp, paid) => ({ instant: Date.parse("2025-12-03"), record: { id: 1, stamp, paid } });
  const [older, newer] = ["2025-01-01T00:00:00Z", "2025-02-02T00:00:00Z"];

  test.for([
    ["string", "dd-MM-yyyy", {}, ["02-12-2025", "30-11-2025"], "2025-12-02"],
    ["integer", "ddMMyyyy", {}, [12122025, 30112025], "2025-12-12"],
    [
      "string",
      "d/M/yyyy H:mm",
      { deduplication: { order_by: ["stamp"] } },
      ["2/12/2025 6:00", "30/11/2025 6:00"],
      "2025-12-02T12:00:00Z",
    ],
    ["string", "yyyy-MM-dd HH:mm", {}, ["2025-12-02 06:00", "2025-11-30 06:00"], "2025-12-02 06:00"],
  ])("when declared %s, as %s", async ([type, format, settings, [late, early], stored]) => {
    const project = timeProject({ type, options: { format } }, [version(late, newer), version(early, older)], settings);
    await project.ok("sync");
    expect(await project.rows("select stamp, paid from items")).toEqual([[stored, newer]]);
  });

  test("so column_types cannot make it text", async () => {
    const project = timeProject({ options: { format: "dd-MM-yyyy" } }, [], { column_types: { stamp: "string" } });
    expect(await project.run("sync")).toMatchObject({ code: 2, stderr: expect.stringContaining("dd-MM-yyyy") });
  });
});

test.for([
  ["merging", {}],
  ["appending", APPENDING],
])("a backfill that ends within a day keeps that day's dates in a timestamp column, %s", async ([, settings]) => {
  const entries = series("2025-10-04T05:00:00Z", 6, 86_400_000, spelled("yyyy-MM-dd"));
  const project = timeProject({ filters: "firstDay" }, entries, settings);
  await project.ok("sync");
  project.serve(entries.filter(({ record }) => record.id !== 2));
  await project.ok("backfill", "--since", "2025-10-05T05:00:00Z", "--until", "2025-10-08T17:00:00Z", "--remove");
  await project.ok("sync");
  expect(await project.column("id")).toEqual([0, 1, 3, 4, 5]);
});
