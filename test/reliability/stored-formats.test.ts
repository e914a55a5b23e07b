import { hash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import Database from "better-sqlite3";
import { clear, history, refresh, status, sync } from "connector";
import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { recordHash } from "../../packages/runner/src/rows/record-hash.js";
import { createJsonProject, day, JSON_SOURCE, times } from "../support/json-project.js";

// Each folder holds what a release of that format left behind: 30 days synced, then a Remove stopped after 19.
// `connection.json` has the settings that it took, if any. Never edit one. A new format gets a new folder.
const FORMATS = join(import.meta.dirname, "formats");

async function restore(format, afterwards = {}) {
  const records = times(30, (id) => ({ id, name: "new", at: day(id) }));
  const project = createJsonProject({
    fields: { id: "integer", name: "string", at: "timestamp" },
    key: ["id"],
    cursor: "at",
    records,
  });
  const settings = join(FORMATS, format, "connection.json");
  if (existsSync(settings)) project.configure(JSON.parse(readFileSync(settings, "utf8")));
  const [ledgerFile, warehouseFile] = ["ledger.sqlite", "warehouse.duckdb"].map((name) =>
    join(project.directory, "state", name),
  );
  mkdirSync(join(project.directory, "state"));
  const dump = (name) => readFileSync(join(FORMATS, format, `${name}.sql`), "utf8") + (afterwards[name] ?? "");
  new Database(ledgerFile).exec(dump("ledger")).close();
  const instance = await DuckDBInstance.create(warehouseFile, { autoinstall_known_extensions: "false" });
  const connection = await instance.connect();
  await connection.run(dump("warehouse"));
  connection.closeSync();
  instance.closeSync();
  return { ...project, ledgerFile, warehouseFile };
}

test.for(readdirSync(FORMATS))("format %s opens whole, and its refresh resumes", async (format) => {
  const { config, rows } = await restore(format);
  expect((await history({ config })).map(({ command, status }) => [command, status])).toEqual([
    ["refresh --remove", "interrupted"],
    ["sync", "succeeded"],
  ]);
  expect((await status({ config })).streams).toMatchObject([
    { generation: 0, unfinished: { generation: 1, position: day(20) } },
  ]);
  expect((await sync({ config })).streams).toMatchObject([{ rows: 0 }]);
  expect((await refresh({ config })).streams).toMatchObject([{ rows: 11 }]);
  expect(await rows("select name, _generation_id, count(*) from items group by all")).toEqual([["new", 1, 30]]);
});

test("a table of format 1 goes to one connection only, and keeps the strategy that its source no longer implies", async () => {
  const project = await restore("1");
  const connection = { source: { type: JSON_SOURCE } };
  const connect = (connections) => project.write("connector.yaml", stringify({ connections }));
  connect({ eu: connection, us: connection });
  for (const command of [["sync"], ["clear", "--yes"]])
    await project.refuses(2, /us and eu would both load the table items/, ...command, "--connection", "us");

  connect({ eu: connection });
  await project.ok("refresh", "--abandon");
  project.serve(
    times(20, (id) => ({ id, name: "new", at: day(id) })),
    { cursor: undefined },
  );
  await project.says(/with load_strategy: incremental/, "sync");
  expect(await project.value("select count(*) from items")).toBe(30);
  connect({ us: connection });
  await project.refuses(2, /belongs to the connection eu/, "sync");
});

test("a table of format 1 that has been emptied is loaded again", async () => {
  const project = await restore("1", {
    warehouse: "DELETE FROM items; UPDATE _connector_state SET refresh_state = 'null';",
  });
  await project.says(/has a position and no rows/, "sync");
  expect(await project.value("select count(*) from items")).toBe(30);
});

test.for([
  ["ledger", "PRAGMA user_version = 999;"],
  ["warehouse", "UPDATE _connector_state SET version = '999';"],
])("a %s of a newer format is refused, untouched", async ([name, sql]) => {
  const project = await restore("1", { [name]: sql });
  const bytes = () => readFileSync(project[`${name}File`]);
  const before = bytes();
  for (const command of [sync, refresh, clear]) {
    await expect(command({ config: project.config })).rejects.toMatchObject({
      kind: "config",
      message: expect.stringContaining("format 999, from a newer connector"),
    });
  }
  expect(bytes().equals(before)).toBe(true);
});

test("a record's hash is that of its JSON, with keys sorted and null members left out", () => {
  const json = (value) => {
    if (typeof value !== "object" || value === null) return JSON.stringify(value);
    if (Array.isArray(value)) return `[${value.map(json)}]`;
    const keys = Object.keys(value).filter((key) => value[key] !== null);
    return `{${keys.sort().map((key) => `${JSON.stringify(key)}:${json(value[key])}`)}}`;
  };
  const anyValue = fc.jsonValue({ stringUnit: "binary", maxDepth: 3 });
  // Few names, so that objects often differ in just one key or in their order.
  const record = fc.dictionary(fc.constantFrom("a", "b", "10", "9", '"', "\ud800"), anyValue);
  const check = (value) => recordHash(value) === hash("sha256", json(value)).slice(0, 32);
  fc.assert(fc.property(record, check), { seed: 1, numRuns: 3000 });
});
