import { readFileSync } from "node:fs";
import { join } from "node:path";
import { history, refresh, sync } from "connector";
import { expect, test } from "vitest";
import { onEachDestination, onPostgres } from "../support/destinations.js";
import { createJsonProject, times } from "../support/json-project.js";
import { createProject } from "../support/project.js";

const keyed = { fields: { id: "integer", name: "string" }, key: ["id"] };
const rows = (count, offset = 0) => times(count, (id) => ({ id: id + offset }));
const csv = (records) => `id,name\n${records.map(({ id, name = "x" }) => `${id},${name}\n`).join("")}`;
const fileProject = (connection) =>
  createProject({ source: { type: "file", config: { files: { items: { path: "items.csv" } } } }, ...connection });
const COUNT = "select count(*) from items";

onEachDestination("the shrink guard", (destination) => {
  test("an empty read leaves a full_refresh table alone, and the next sync goes on once the source is whole", async () => {
    const project = createJsonProject({ ...keyed, records: rows(4) }, {}, { destination: destination.fresh() });
    await sync({ config: project.config });
    project.serve([]);
    await project.refuses(3, /only 0 of 4 rows would be left.*`connector sync --allow-shrink`/, "sync");
    expect(await project.value(COUNT)).toBe(4);
    // Every key may change, and a small table may lose most of its rows.
    project.serve(rows(1, 100));
    expect((await project.ok("sync")).streams).toMatchObject([{ removed: 4 }]);
  });

  test("a cut file is stopped until it is allowed", async () => {
    const project = fileProject({ destination: destination.fresh() });
    project.write("items.csv", csv(rows(100)));
    await sync({ config: project.config });
    project.write("items.csv", csv(rows(10)));
    expect(await project.run("sync")).toMatchObject({ code: 3 });
    expect(await project.value(COUNT)).toBe(100);
    expect((await project.run("sync", "--allow-shrink")).stdout).toContain("items: 90 rows removed");
    expect(await project.value(COUNT)).toBe(10);
  });

  test("a historical stream closes no key after a cut read, by a sync or a Retain", async () => {
    const settings = { load_strategy: "historical", max_shrink: 0.1 };
    const project = createJsonProject({ ...keyed, records: rows(20) }, settings, { destination: destination.fresh() });
    const { config } = project;
    const versions = "select count(*), count(_valid_to) from items";
    await sync({ config });
    project.serve(rows(15));
    await project.refuses(3, /only 15 of 20 rows would stay current/, "sync");
    project.serve(rows(20));
    await sync({ config });
    expect(await project.rows(versions)).toEqual([[20, 0]]);
    project.serve([]);
    await expect(refresh({ config, mode: "retain" })).rejects.toThrow("only 0 of 20 rows");
    expect((await refresh({ config, allowShrink: true })).streams).toMatchObject([{ removed: 20 }]);
    expect(await project.rows(versions)).toEqual([[20, 20]]);
  });
});

test("the rows that went are counted in the history and the report, also for clear", async () => {
  const project = createJsonProject({ ...keyed, records: rows(30) });
  await sync({ config: project.config });
  project.serve(rows(23));
  await sync({ config: project.config });
  expect((await project.ok("clear", "--yes")).streams).toMatchObject([{ removed: 23 }]);
  expect((await history({ config: project.config })).map(({ attempts }) => attempts[0].removed)).toEqual([23, 7, 0]);
  expect((await project.run("history")).stdout).toContain("23 rows, 7 removed");
  await project.ok("report", "--out", "report.html");
  expect(readFileSync(join(project.directory, "report.html"), "utf8")).toContain("Rows removed</small><b>30</b>");
});

test("a file that may be empty empties its table", async () => {
  const project = fileProject({
    source: { type: "file", config: { files: { items: { path: "items.csv", allow_empty: true } } } },
  });
  project.write("items.csv", csv(rows(20)));
  await project.ok("sync");
  project.write("items.csv", csv([]));
  expect((await project.ok("sync")).streams).toMatchObject([{ removed: 20 }]);
});

onPostgres("a user's foreign key", (destination) => {
  const BY_ID = { deduplication: { unique_columns: ["id"] } };

  async function referredTo(settings, notes) {
    const project = fileProject({ destination: destination.fresh(), streams: { items: settings } });
    project.write("items.csv", csv(rows(3)));
    await sync({ config: project.config });
    await destination.execute(
      project,
      "create unique index on items (id)",
      "create table notes (item text references items (id) on delete cascade)",
      `insert into notes values ${notes}`,
    );
    return project;
  }

  test.for([
    ["a file with no key", {}, {}],
    ["a file with a key", BY_ID, BY_ID],
    ["a file that is given a key", {}, BY_ID],
    ["a merge", { ...BY_ID, load_strategy: "incremental" }, { ...BY_ID, load_strategy: "incremental" }],
  ])("keeps the rows that refer to those of %s", async ([, before, after]) => {
    const project = await referredTo(before, "('1'), ('2'), ('3')");
    project.configure({ streams: { items: after } });
    project.write("items.csv", csv([{ id: 1 }, { id: 2, name: "changed" }, { id: 3 }, { id: 4 }]));
    await project.ok("sync");
    project.write("items.csv", csv([{ id: 1 }, { id: 2, name: "again" }, { id: 4 }]));
    await project.ok("refresh", "--remove");
    expect(await project.rows("select id, name, item from items left join notes on item = id order by 1")).toEqual([
      ["1", "x", "1"],
      ["2", "again", "2"],
      ["4", "x", null],
    ]);
  });

  test("stops a keyless swap that would cascade through a value that stays, until the stream has a key", async () => {
    const project = await referredTo({}, "('1'), ('2'), ('3')");
    const named = (...names) => project.write("items.csv", csv(names.map((name, index) => ({ id: index + 1, name }))));
    named("a", "b", "c");
    await project.ok("sync");
    await destination.execute(
      project,
      "create unique index on items (name)",
      "create table labels (item text references items (name) on delete cascade)",
    );
    const noted = "select id, name from items join notes on item = id order by 1";
    // A row that vanishes whole is no reason to stop.
    named("a", "b");
    await project.ok("sync");
    named("a", "changed");
    expect(await project.run("sync")).toMatchObject({
      code: 3,
      stderr: expect.stringMatching(/not in id.*unique_columns/),
    });
    expect((await project.rows(noted)).join(" ")).toBe("1,a 2,b");
    project.configure({ streams: { items: BY_ID } });
    await project.ok("sync");
    expect((await project.rows(noted)).join(" ")).toBe("1,a 2,changed");
  });

  test("of two columns lets a keyless row change in one of them", async () => {
    const project = fileProject({ destination: destination.fresh() });
    project.write("items.csv", csv(rows(2)));
    await project.ok("sync");
    await destination.execute(
      project,
      "create unique index on items (id, name)",
      "create table notes (id text, name text, foreign key (id, name) references items (id, name) on delete cascade)",
      "insert into notes select id, name from items",
    );
    project.write("items.csv", csv([{ id: 1 }, { id: 2, name: "changed" }]));
    await project.ok("sync");
    expect(await project.rows("select id from notes")).toEqual([["1"]]);
  });

  test("stops a sync that would move its key to a column of another type", async () => {
    const project = await referredTo(BY_ID, "('1')");
    project.configure({ streams: { items: { ...BY_ID, column_types: { id: "integer" } } } });
    expect(await project.run("sync")).toMatchObject({ code: 2, stderr: expect.stringContaining("refers to items.id") });
    expect(await project.value("select count(*) from notes")).toBe(1);
  });
});
