import { createHmac } from "node:crypto";
import { refresh, sync } from "connector";
import { expect, test } from "vitest";
import { onEachDestination } from "../support/destinations.js";
import { createJsonProject, day, times } from "../support/json-project.js";
import { createProject } from "../support/project.js";
import { startSprout } from "../support/sprout.js";

const plain = { fields: { id: "integer", name: "string" } };
const keyed = { ...plain, key: ["id"] };
const timed = { fields: { ...plain.fields, updated_at: "timestamp" }, key: ["id"], cursor: "updated_at" };
const ITEMS = "select id, name from items order by 1, 2";
const VERSIONS = "select id, name, _is_current from items order by id, _valid_from, _valid_to nulls last, name";

onEachDestination("load strategies", (destination) => {
  const setUp = (stream, settings?, connection?) =>
    createJsonProject(stream, settings, { destination: destination.fresh(), ...connection });

  test("full_refresh replaces the rows only when the stream completes, and resumes where it failed", async () => {
    const project = setUp(plain);
    const { config } = project;
    project.serve(times(100, (id) => ({ id, name: "old" })));
    await sync({ config });
    const fresh = times(60, (id) => ({ id, name: "new" }));
    for (const failAfter of [0, 40]) {
      project.serve(fresh, { failAfter });
      // Each attempt that gets further is retried at once, so this one is stopped by hand.
      const stop = new AbortController();
      await expect(
        sync({ config, signal: stop.signal, onEvent: ({ type }) => type === "committed" && stop.abort() }),
      ).rejects.toThrow();
      expect(await project.rows("select name, count(*) from items group by 1")).toEqual([["old", 100]]);
    }
    project.serve(fresh);
    expect((await project.ok("sync")).streams).toMatchObject([{ rows: 20, generation: 2 }]);
    expect(await project.rows("select name, count(*), count(distinct id) from items group by 1")).toEqual([
      ["new", 60, 60],
    ]);
    project.serve([]);
    await sync({ config, allowShrink: true });
    expect(await project.rows(ITEMS)).toEqual([]);
  });

  test("incremental without a cursor merges by key, and keeps what vanished", async () => {
    const project = setUp(keyed, { load_strategy: "incremental" });
    project.serve([
      { id: 1, name: "a" },
      { id: 2, name: "b" },
    ]);
    await sync({ config: project.config });
    project.serve([
      { id: 2, name: "first" },
      { id: 2, name: "last" },
      { id: 3, name: "c" },
    ]);
    await project.ok("sync");
    expect(await project.rows(ITEMS)).toEqual([
      [1, "a"],
      [2, "last"],
      [3, "c"],
    ]);
  });

  test("by record hash, identical rows stay two, and a new empty column changes nothing", async () => {
    const project = setUp(plain, { load_strategy: "incremental" }, { commit: { rows: 1 } });
    const filler = times(15, (id) => ({ id: 100 + id }));
    const twin = { id: 1, name: "a" };
    project.serve([twin, ...filler, twin]);
    await sync({ config: project.config });
    project.serve([{ note: null, name: "a", id: 1 }, twin, ...filler, twin, { id: 2 }], {
      fields: { ...plain.fields, note: "string" },
    });
    await project.ok("sync");
    expect(await project.rows("select id, count(*) from items where id < 100 group by 1 order by 1")).toEqual([
      [1, 3],
      [2, 1],
    ]);
    expect(await project.value("select count(*) from items")).toBe(19);
  });

  test("appending keeps every pull, under its own job", async () => {
    const project = setUp(
      { ...keyed, records: [{ id: 1 }] },
      { load_strategy: "incremental", deduplication: { strategy: "none" } },
    );
    const jobs = [(await sync({ config: project.config })).jobId, (await project.ok("sync")).jobId];
    expect((await project.rows("select _sync_id from items order by _loaded_at")).flat()).toEqual(jobs);
  });

  test("a key that includes the update time keeps one row for each version", async () => {
    const project = setUp(timed, {
      deduplication: { unique_columns: ["ID", "UPDATED_AT"], order_by: ["UPDATED_AT DESC"] },
      overlap: "365d",
    });
    const versions = [
      { id: 1, name: "a", updated_at: day(1) },
      { id: 1, name: "b", updated_at: day(2) },
    ];
    project.serve([versions[0], ...versions]);
    await sync({ config: project.config, asOf: day(3) });
    await project.ok("sync", "--as-of", day(4));
    expect(await project.rows(ITEMS)).toEqual([
      [1, "a"],
      [1, "b"],
    ]);
  });

  test("order_by decides across syncs, field by field with nulls last, and the loser's row takes the new generation", async () => {
    const stream = { fields: { ...plain.fields, tier: "integer", cost: "integer" }, key: ["id"] };
    const project = setUp(stream, {
      load_strategy: "incremental",
      deduplication: { order_by: ["tier desc", "cost asc"] },
    });
    const rows = (name, ranks) => ranks.map(([tier, cost], index) => ({ id: index + 1, name, tier, cost }));
    project.serve(
      rows("old", [
        [2, 5],
        [2, 5],
        [2, 5],
        [null, 1],
        [1, 1],
        [2, 5],
      ]),
    );
    await sync({ config: project.config });
    project.serve(
      rows("new", [
        [1, 1],
        [2, 4],
        [2, 6],
        [1, 9],
        [null, 0],
        [2, 5],
      ]),
    );
    await refresh({ config: project.config, mode: "retain" });
    expect(await project.rows("select name, _generation_id from items order by id")).toEqual(
      ["old", "new", "old", "new", "old", "new"].map((name) => [name, 1]),
    );
  });

  test("historical adds a version only on a change, and a full read closes what vanished", async () => {
    const project = setUp(keyed, { load_strategy: "historical" });
    const pull = (...records) => {
      project.serve(records.map(([id, name]) => ({ id, name })));
      return sync({ config: project.config });
    };
    await pull([1, "A"], [2, "x"], [3, "same"]);
    await pull([1, "B"], [3, "same"]);
    await pull([1, "B"], [3, "same"]);
    project.serve([
      { id: 1, name: "A" },
      { id: 2, name: "x" },
      { id: 3, name: "same" },
    ]);
    await project.ok("sync");
    expect(await project.rows(VERSIONS)).toEqual([
      [1, "A", false],
      [1, "B", false],
      [1, "A", true],
      [2, "x", false],
      [2, "x", true],
      [3, "same", true],
    ]);
    const overlapping =
      "select count(*) from items a join items b on a.id = b.id and a._valid_from < b._valid_from where a._valid_to is null or a._valid_to > b._valid_from";
    expect(await project.value(overlapping)).toBe(0);
    await expect(refresh({ config: project.config, mode: "remove" })).rejects.toThrow("keeps its versions");
    await expect(refresh({ config: project.config, mode: "retain", keep: 1 })).rejects.toThrow("keeps its versions");
  });

  test("historical with a cursor ignores versions that are read again, and a Retain closes what vanished", async () => {
    const project = setUp(timed, { load_strategy: "historical", overlap: "365d" });
    const feed = [
      { id: 1, name: "A", updated_at: day(1) },
      { id: 1, name: "B", updated_at: day(2) },
    ];
    project.serve([...feed, { id: 2, name: "x", updated_at: day(1) }]);
    await sync({ config: project.config });
    project.serve(feed);
    await sync({ config: project.config });
    expect(await project.rows(VERSIONS)).toEqual([
      [1, "A", false],
      [1, "B", true],
      [2, "x", true],
    ]);
    await refresh({ config: project.config, mode: "retain" });
    expect(await project.rows(VERSIONS)).toEqual([
      [1, "A", false],
      [1, "B", true],
      [2, "x", false],
    ]);
  });

  test("excluded and hashed values, nested ones too, reach no column", async () => {
    const stream = { fields: { id: "integer", email: "string", phone: "integer", author: "json" }, key: ["id"] };
    const settings = { exclude_columns: ["EMAIL", "author.links.url"], hash_columns: ["phone", "author.screen_name"] };
    const project = setUp(stream, settings, { hash_salt: "pepper" });
    project.serve([
      {
        id: 1,
        email: "a@example.com",
        Email: "b@example.com",
        phone: 5550100,
        author: { screen_name: "handle", links: [{ url: "u", n: 1 }] },
      },
    ]);
    await project.ok("sync");
    const hashed = (text) => createHmac("sha256", "pepper").update(text).digest("hex");
    expect(await project.rows("select phone, author, _extra, _meta from items")).toEqual([
      [hashed("5550100"), { screen_name: hashed("handle"), links: [{ n: 1 }] }, null, null],
    ]);
    await expect(project.rows("select email from items")).rejects.toThrow();
  });
});

test("asking Sprout for an update time points to historical", async () => {
  const { source } = await startSprout();
  const project = createProject({
    source,
    streams: { messages: { deduplication: { unique_columns: ["GUID", "UPDATED_AT"] } } },
  });
  expect(await project.run("sync")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/no column "UPDATED_AT".*load_strategy: historical/),
  });
});

test("a stream that cannot even be described is skipped, unless it has loaded before", async () => {
  const records = [{ id: 1 }];
  const project = createJsonProject({ fields: { id: "integer" }, records, isUnavailable: true });
  expect((await project.ok("sync")).streams).toMatchObject([{ status: "skipped" }]);
  project.serve(records, { isUnavailable: false });
  await project.ok("sync");
  project.serve(records, { isUnavailable: true });
  expect(await project.run("sync")).toMatchObject({ code: 1, stderr: expect.stringContaining("the plan lacks it") });
});
