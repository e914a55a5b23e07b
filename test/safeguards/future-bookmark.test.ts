import { describe, expect, test } from "vitest";
import { record, scriptedProject, state } from "../protocol/support.js";
import { ago, DAY, HOUR } from "../support/sprout.js";

const [PAST, LATER, FUTURE] = ["2026-01-01T00:00:00Z", "2026-02-01T00:00:00Z", "2062-01-01T00:00:00Z"];
const APPENDING = { deduplication: { strategy: "none" } };
const properties = { id: { type: "integer" }, updated_at: { type: "string" } };
const ids = async (project, table = "a") => (await project.rows(`select id from ${table} order by 1`)).flat();

const airbyte = {
  type: "airbyte",
  stream: (name, cursor = "updated_at") => ({
    name,
    json_schema: { properties },
    supported_sync_modes: ["incremental"],
    default_cursor_field: [cursor],
    source_defined_primary_key: [["id"]],
  }),
  record: (stream, id, updated_at) => record(stream, { id, updated_at }),
};
const singer = {
  type: "singer",
  stream: (name) => ({
    tap_stream_id: name,
    schema: { properties },
    key_properties: ["id"],
    replication_key: "updated_at",
  }),
  record: (stream, id, updated_at) => ({ type: "RECORD", stream, record: { id, updated_at } }),
};
const tapState = (value) => ({ type: "STATE", value });

// `document` is the state as the source is given it, and `message` as it sends it.
const kinds = {
  "an Airbyte stream's state": {
    ...airbyte,
    message: (time) => state("a", { updated_at: time }),
    document: (time) => [state("a", { updated_at: time }).state],
  },
  "an Airbyte source's legacy state": {
    ...airbyte,
    message: (time) => ({ type: "STATE", state: { data: { a: { updated_at: time } } } }),
    document: (time) => ({ a: { updated_at: time } }),
  },
  "a tap's bookmark": {
    ...singer,
    message: (time) => tapState({ bookmarks: { a: { replication_key_value: time } } }),
    document: (time) => ({ bookmarks: { a: { replication_key_value: time } } }),
  },
};

describe.for(Object.entries(kinds))("%s in the future", ([, kind]) => {
  const create = (settings = {}) => scriptedProject(kind.type, [kind.stream("a")], { streams: { a: settings } });
  const sending = (id, time) => [kind.record("a", id, time), kind.message(time)];
  const given = (project) => project.reads().map(({ state }) => state && JSON.parse(state));

  test("is not kept by a merging stream, which goes on from the one before", async () => {
    const project = create();
    project.play(sending(1, PAST), sending(2, FUTURE), sending(3, LATER), []);
    await project.ok("sync");
    expect(await project.run("sync")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("future (2062-01-01)"),
    });
    await project.ok("sync");
    await project.ok("sync");
    expect(given(project).slice(1)).toEqual([PAST, PAST, LATER].map(kind.document));
    expect(await ids(project)).toEqual([1, 2, 3]);
  });

  test("stops an appending stream, until the record is corrected", async () => {
    const project = create(APPENDING);
    project.play(sending(1, PAST), sending(2, FUTURE), sending(2, LATER));
    await project.ok("sync");
    expect(await project.run("sync")).toMatchObject({ code: 3, stderr: expect.stringContaining("Correct the record") });
    await project.ok("sync");
    expect([given(project)[2], await ids(project)]).toEqual([kind.document(PAST), [1, 2]]);
  });

  const withStoredFuture = async (settings?) => {
    const project = create(settings);
    await project.ok(
      "state",
      "import",
      project.write("stored.json", JSON.stringify(kind.document(FUTURE))),
      "--without-history",
    );
    project.play(sending(1, PAST));
    return project;
  };

  test("that is already stored makes a merging stream start again", async () => {
    const project = await withStoredFuture();
    expect(await project.run("sync")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("again from its start"),
    });
    await project.ok("sync");
    expect(given(project)).toEqual([undefined, kind.document(PAST)]);
  });

  test("that is already stored stops an appending stream, until a refresh", async () => {
    const project = await withStoredFuture(APPENDING);
    expect(await project.run("sync")).toMatchObject({ code: 3, stderr: expect.stringContaining("refresh --remove") });
    await project.ok("refresh", "--remove");
    project.play([]);
    await project.ok("sync");
    expect([given(project), await ids(project)]).toEqual([[kind.document(PAST)], [1]]);
  });
});

test("a stopped stream does not hold back one with a state of its own", async () => {
  const project = scriptedProject("airbyte", [airbyte.stream("a"), airbyte.stream("b")], {
    streams: { a: APPENDING, b: {} },
  });
  project.play([
    airbyte.record("a", 1, FUTURE),
    state("a", { updated_at: FUTURE }),
    airbyte.record("b", 2, PAST),
    state("b", { updated_at: PAST }),
  ]);
  const { code, stdout } = await project.run("sync", "--json");
  expect([code, JSON.parse(stdout).streams.map(({ status }) => status)]).toEqual([3, ["failed", "succeeded"]]);
  expect([await ids(project, "a"), await ids(project, "b")]).toEqual([[], [2]]);
});

const [tomorrow, inTenHours, nextMonth] = [-DAY, -10 * HOUR, -30 * DAY].map(ago);
// It has passed if read as a day of January, but may lie months ahead if read the other way round.
const eitherWayRound = `01/12/${new Date().getUTCFullYear()}`;

test.for([
  ["a record's own time a day ahead, under any name", 3, "updated_at", tomorrow, { mark: tomorrow }],
  ["an epoch", 3, "updated_at", PAST, { updated_at: Date.parse(FUTURE) / 1000 }],
  ["one partition's", 3, "updated_at", PAST, { states: [{ partition: { id: 1 }, cursor: { updated_at: FUTURE } }] }],
  ["a token's expiry", 0, "updated_at", FUTURE, { updated_at: PAST, token: { expires_at: "2061-01-01T00:00:00Z" } }],
  ["a local time ten hours ahead", 0, "updated_at", inTenHours.slice(0, -1), { updated_at: inTenHours.slice(0, -1) }],
  ["the end of a window", 0, "updated_at", PAST, { updated_at: nextMonth, end_date: "2099-01-01" }],
  ["an id that could be an epoch", 0, "id", PAST, { id: 3_000_000_000 }],
  ["a time written as digits", 0, "updated_at", PAST, { updated_at: 20260101000000 }],
  ["a date with slashes", 3, "updated_at", PAST, { updated_at: "2062/01/01" }],
  ["a record's time with slashes", 3, "updated_at", "2062/01/01 10:00:00", { mark: "2062/01/01 10:00:00" }],
  ["a date in digits", 3, "updated_at", PAST, { updated_at: "20620101" }],
  ["a time in basic ISO", 3, "updated_at", PAST, { updated_at: "20620101T000000Z" }],
  ["epoch microseconds", 3, "updated_at", PAST, { updated_at: Date.parse(FUTURE) * 1000 }],
  ["microseconds in 9999", 3, "updated_at", PAST, { updated_at: "253402214400000000" }],
  ["epoch nanoseconds", 3, "updated_at", PAST, { updated_at: Date.parse(FUTURE) * 1e6 }],
  ["a record's nanoseconds", 3, "updated_at", "2903299200000000001", { cursor: "2903299200000000001" }],
  ["past nanoseconds", 0, "updated_at", PAST, { updated_at: Date.parse(PAST) * 1e6, cursor: "2903299200000000001" }],
  ["a date that is day first", 3, "updated_at", PAST, { updated_at: "31.01.2062 10:00" }],
  ["a date that is ahead either way round", 3, "updated_at", PAST, { updated_at: "1-12-2062" }],
  ["a month's name", 3, "updated_at", PAST, { updated_at: "Sun, 01 Jan 2062 00:00:00 GMT" }],
  ["a date that may be 12 January or 1 December", 0, "updated_at", PAST, { updated_at: eitherWayRound }],
  ["past microseconds", 0, "updated_at", PAST, { updated_at: Date.parse(PAST) * 1000 }],
  ["ids that could be a date or microseconds", 0, "id", PAST, { id: [20620101, 2_903_299_200_000_000] }],
  ["a page's id", 0, "updated_at", PAST, { updated_at: PAST, cursor: "2903299200000000" }],
])("with %s in its state, an appending stream exits %i", async ([, code, cursor, time, sent]) => {
  const project = scriptedProject("airbyte", [airbyte.stream("a", cursor)], { streams: { a: APPENDING } });
  project.play([airbyte.record("a", 1, time), state("a", sent)]);
  expect((await project.run("sync")).code).toBe(code);
});
