import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { check, clear, history, refresh, rename, status, sync } from "connector";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { onEachDestination } from "../support/destinations.js";
import { createJsonProject, day, JSON_SOURCE, times } from "../support/json-project.js";
import { createProject } from "../support/project.js";
import { startSprout } from "../support/sprout.js";

const timed = { fields: { id: "integer", at: "timestamp" }, key: ["id"], cursor: "at" };
const daily = (count) => times(count, (id) => ({ id, at: day(id) }));
const COUNT = "select count(*) from items";
const connect = (project, connections) => project.write("connector.yaml", stringify({ connections }));

onEachDestination("a table's owner", (destination) => {
  test("two connections never load one table, whichever comes first, and a prefix keeps them apart", async () => {
    const project = createProject();
    const target = destination.fresh();
    const region = (name, more = {}) => ({
      source: { type: "file", config: { files: { sales: { path: `${name}.csv` } } } },
      destination: target,
      ...more,
    });
    project.write("eu.csv", "id\n1\n2\n3\n");
    project.write("us.csv", "id\n7\n8\n");
    connect(project, { eu: region("eu"), us: region("us") });
    expect(await project.run("sync", "--connection", "us")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/us and eu would both load the table sales.*table_prefix/),
    });

    connect(project, { eu: region("eu") });
    await sync({ config: project.config });
    connect(project, { us: region("us") });
    expect(await project.run("sync")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(
        /belongs to the connection eu, not to us.*table_prefix.*rename --from-connection eu/,
      ),
    });
    for (const command of [check, clear, (options) => refresh({ ...options, mode: "remove" })])
      await expect(command({ config: project.config })).rejects.toThrow("belongs to the connection eu");
    expect((await status({ config: project.config })).streams).toMatchObject([{ stale: true, syncedAt: null }]);

    connect(project, { us: region("us", { table_prefix: "us_" }) });
    await sync({ config: project.config });
    expect(await project.rows("select (select count(*) from sales), (select count(*) from us_sales)")).toEqual([
      [3, 2],
    ]);
  });

  test("rename follows a connection and then a table, with an unfinished refresh, and rereads nothing", async () => {
    const target = destination.fresh();
    const project = createJsonProject({ ...timed, records: daily(30) }, {}, { destination: target });
    const { config } = project;
    await sync({ config });
    project.serve(daily(30), { failAfter: 20 });
    const stop = new AbortController();
    const onEvent = ({ type }) => type === "committed" && stop.abort();
    await expect(refresh({ config, mode: "remove", signal: stop.signal, onEvent })).rejects.toThrow("stopped");
    project.serve(daily(30));

    const renamed = (items) => ({ shop: { source: { type: JSON_SOURCE }, destination: target, streams: { items } } });
    connect(project, renamed({}));
    await project.ok("rename", "--from-connection", "main");
    expect(await history({ config })).toHaveLength(2);
    connect(project, renamed({ target_table: "goods" }));
    await project.ok("rename", "--stream", "items", "--from-table", "items");
    expect(await rename({ config, fromTable: "items" })).toEqual({ streams: [] });

    expect((await sync({ config })).streams).toMatchObject([{ rows: 0 }]);
    expect((await refresh({ config })).streams).toMatchObject([{ rows: 11 }]);
    expect(await project.rows("select _generation_id, count(*) from goods group by 1")).toEqual([[1, 30]]);
    await expect(project.rows(COUNT)).rejects.toThrow();
  });
});

test("rename refuses another account, a connection that still loads the table, and a name that is taken", async () => {
  const project = createJsonProject({ ...timed, records: daily(3) });
  await sync({ config: project.config });
  const json = (account = "", items = {}) => ({
    source: { type: JSON_SOURCE, config: { account } },
    streams: { items },
  });
  connect(project, { shop: json("other") });
  await project.refuses(2, /holds items from json, not items from json other/, "rename", "--from-connection", "main");
  await project.refuses(2, /belongs to the connection main, not to typo/, "rename", "--from-connection", "typo");
  connect(project, { main: json(), shop: json() });
  await project.refuses(
    2,
    /main is still in the configuration/,
    "rename",
    "--connection=shop",
    "--from-connection=main",
  );
  connect(project, { main: json("", { target_table: "goods" }) });
  await sync({ config: project.config });
  await project.refuses(2, /goods exists/, "rename", "--from-table", "items");
  expect(await project.value(COUNT)).toBe(3);
});

test("after a rename, clear also erases the archive's files from before it", async () => {
  const archive = { url: "raw" };
  const project = createJsonProject({ ...timed, records: daily(3) }, {}, { archive });
  await sync({ config: project.config });
  const files = () =>
    readdirSync(join(project.directory, "raw"), { recursive: true }).filter((name) => /json/.test(name));
  expect(existsSync(join(project.directory, "raw")) && files().length).toBeGreaterThan(0);
  connect(project, { shop: { source: { type: JSON_SOURCE }, archive } });
  await project.ok("rename", "--from-connection", "main");
  await project.ok("clear", "--yes");
  expect(files()).toEqual([]);
});

test("two Sprout connections on one customer do not share its tables", async () => {
  const { source } = await startSprout();
  const project = createProject();
  const group = (id) => ({
    source: { ...source, config: { ...source.config, group_ids: [id] } },
    streams: { profiles: {} },
  });
  connect(project, { first: group(301) });
  await project.ok("sync");
  connect(project, { first: group(301), second: group(302) });
  expect(await project.run("sync", "--connection", "second")).toMatchObject({ code: 2 });
  await project.ok("sync", "--connection", "first");
});
