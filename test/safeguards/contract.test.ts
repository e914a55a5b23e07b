import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { backfill, check, refresh, status, sync } from "connector";
import { expect, test } from "vitest";
import { record, scriptedProject, state } from "../protocol/support.js";
import { duckdb, onEachDestination } from "../support/destinations.js";
import { createJsonProject, day, times } from "../support/json-project.js";
import { createProject } from "../support/project.js";

const people = { fields: { email: "string", name: "string", phone: "integer" }, key: ["email"] };
const person = (id, name = `name ${id}`) => ({ email: `${id}@example.com`, name, phone: 5550100 + id });
const timed = { fields: { id: "integer", amount: "decimal", at: "timestamp" }, key: ["id"], cursor: "at" };
const daily = (count) => times(count, (id) => ({ id, amount: 0.004999, at: day(id) }));
const INCREMENTAL = { load_strategy: "incremental" };
const APPENDING = { deduplication: { strategy: "none" } };
const COUNT = "select count(*) from items";
const SALT = "Xq7-a-long-salt";

async function interrupt({ config }, command) {
  const stop = new AbortController();
  const options = { config, signal: stop.signal, onEvent: ({ type }) => type === "committed" && stop.abort() };
  await expect(command === "sync" ? sync(options) : refresh({ ...options, mode: "remove" })).rejects.toThrow("stopped");
}

onEachDestination("a table's contract", (destination) => {
  async function loaded(stream, records, settings = {}) {
    const project = createJsonProject({ ...stream, records }, settings, {
      destination: destination.fresh(),
      hash_salt: SALT,
    });
    await sync({ config: project.config });
    return project;
  }

  test("an Airbyte stream that stops declaring its cursor keeps its rows, and merges", async () => {
    const declared = (more) => ({
      name: "a",
      json_schema: { properties: { id: { type: "integer" } } },
      source_defined_primary_key: [["id"]],
      ...more,
    });
    const withCursor = declared({
      supported_sync_modes: ["full_refresh", "incremental"],
      default_cursor_field: ["id"],
    });
    const project = scriptedProject("airbyte", [withCursor], { destination: destination.fresh() });
    project.play([...times(20, (id) => record("a", { id })), state("a", { id: 20 })]);
    await sync({ config: project.config });
    const reads = [{ lines: times(15, (id) => record("a", { id: id + 6 })) }];
    project.write(
      "script.json",
      JSON.stringify({ streams: [declared({ supported_sync_modes: ["full_refresh"] })], reads }),
    );
    expect(await project.run("sync")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("goes on as the table was made, with load_strategy: incremental"),
    });
    expect(await project.value("select count(*) from a")).toBe(21);
    expect(project.reads().at(-1).state).toBeUndefined();
  });

  test("settings that are deleted stay in force, until a Remove, which still keeps what is private", async () => {
    const settings = { ...INCREMENTAL, deduplication: { unique_columns: ["phone"] }, hash_columns: ["name"] };
    const project = await loaded(people, times(4, person), settings);
    project.set({});
    project.serve([person(3), person(4), { ...person(5), email: person(4).email }]);
    await project.says(/as the table was made, with load_strategy: incremental, hash_columns: \["name"\]/, "sync");
    const summary = "select count(*), count(case when name like 'name%' then 1 end) from items";
    expect(await project.rows(summary)).toEqual([[5, 0]]);
    await project.ok("refresh", "--remove", "--allow-shrink");
    expect(await project.rows(summary)).toEqual([[2, 0]]);
    await destination.execute(project, "delete from items");
    await project.ok("sync");
    expect(await project.rows(summary)).toEqual([[2, 0]]);
    project.set({ hash_columns: [] });
    await project.ok("refresh", "--remove");
    expect(await project.rows(summary)).toEqual([[2, 2]]);
  });

  test("a Remove with no cursor does not undo a sync that ran while it was unfinished", async () => {
    const project = await loaded(people, times(30, person), INCREMENTAL);
    project.serve(times(30, person), { failAfter: 20 });
    await interrupt(project, "refresh");
    project.serve([person(31), person(1, "later"), ...times(28, (id) => person(id + 1))]);
    await sync({ config: project.config });
    await project.says(/a sync has loaded it meanwhile/, "refresh");
    const summary = "select count(*), max(phone), count(case when name = 'later' then 1 end) from items";
    expect(await project.rows(summary)).toEqual([[30, person(31).phone, 1]]);
  });

  test.for([["sync"], ["refresh", "--remove"]])("an interrupted %s starts again for a new column", async (command) => {
    const project = await loaded({ ...people, fields: { email: "string" } }, times(30, person));
    project.serve(times(30, person), { failAfter: 20 });
    await interrupt(project, command[0]);
    project.serve(times(30, person), { fields: people.fields });
    await project.ok(...command);
    expect(await project.rows("select count(*), count(name) from items")).toEqual([[30, 30]]);
  });

  test("excluding a field takes the values that it had under an earlier spelling", async () => {
    const stream = { fields: { id: "integer", screenName: "string" }, key: ["id"] };
    const project = await loaded(stream, [{ id: 1, screenName: "alice" }], INCREMENTAL);
    project.serve([{ id: 1, "Screen-Name": "alice" }], { fields: { id: "integer", "Screen-Name": "string" } });
    await sync({ config: project.config });
    project.set({ ...INCREMENTAL, exclude_columns: ["Screen-Name"] });
    await project.ok("refresh", "--remove");
    expect(JSON.stringify(await project.rows("select * from items"))).not.toContain("alice");
  });

  test("hashing a key, and another salt, are refused by sync and check until a Remove applies them", async () => {
    const project = await loaded(people, times(3, person), INCREMENTAL);
    const hashes = (salt) => times(3, (id) => createHmac("sha256", salt).update(person(id).email).digest("hex")).sort();
    const emails = async () => (await project.rows("select email from items")).flat().sort();
    project.set({ ...INCREMENTAL, hash_columns: ["email"] });
    await project.refuses(
      2,
      /email is now hashed, but its rows hold it in clear.*`connector refresh --remove`/,
      "sync",
    );
    await expect(check({ config: project.config })).rejects.toThrow("email is now hashed");
    await project.ok("refresh", "--remove");
    expect(await emails()).toEqual(hashes(SALT));

    project.configure({ hash_salt: `${SALT}2` });
    await project.refuses(2, /another hash_salt/, "sync");
    await refresh({ config: project.config, mode: "remove" });
    await sync({ config: project.config });
    expect(await emails()).toEqual(hashes(`${SALT}2`));
  });

  test("excluding a column is refused for a stream that merges by record hash, and a Remove takes its values", async () => {
    const project = await loaded({ fields: people.fields }, times(3, person), INCREMENTAL);
    project.set({ ...INCREMENTAL, exclude_columns: ["name"] });
    await project.refuses(2, /name is now excluded/, "sync");
    await project.says(/name is no longer loaded; its column is emptied/, "refresh", "--remove");
    expect(await project.rows("select count(*), count(name) from items")).toEqual([[3, 0]]);
  });

  test("a Remove takes newly protected values from a historical table, and keeps its versions", async () => {
    const project = await loaded(people, times(2, person), { load_strategy: "historical" });
    project.serve([person(1, "renamed"), person(2)]);
    await sync({ config: project.config });
    project.set({ load_strategy: "historical", exclude_columns: ["name"], hash_columns: ["phone"] });
    await project.refuses(2, /earlier versions stay.*refresh --remove/, "sync");
    await project.ok("refresh", "--remove");
    await sync({ config: project.config });
    expect(
      await project.rows(
        "select _is_current, count(*), count(name), count(phone), count(phone_string) from items group by 1 order by 1",
      ),
    ).toEqual([
      [false, 3, 0, 0, 0],
      [true, 2, 0, 0, 2],
    ]);
    const overlapping =
      "select count(*) from items a join items b on a.email = b.email and b._is_current and not a._is_current where a._valid_to > b._valid_from";
    expect(await project.value(overlapping)).toBe(0);
    if (destination.name === "duckdb")
      expect(readFileSync(join(project.directory, "state/warehouse.duckdb")).includes("renamed")).toBe(false);
  });

  test("a Remove changes a table to historical, its key, and back", async () => {
    const project = await loaded(people, times(3, person), INCREMENTAL);
    const historical = { load_strategy: "historical" };
    for (const settings of [historical, { ...historical, deduplication: { unique_columns: ["phone"] } }, INCREMENTAL]) {
      project.set(settings);
      await expect(sync({ config: project.config })).rejects.toMatchObject({ kind: "config" });
      await refresh({ config: project.config, mode: "remove" });
      await sync({ config: project.config });
      expect(await project.rows("select count(*), count(_is_current) from items")).toEqual([
        [3, settings === INCREMENTAL ? 0 : 3],
      ]);
    }
  });

  test("a table that someone emptied is loaded again", async () => {
    const project = await loaded(timed, daily(30), APPENDING);
    await destination.execute(project, "truncate table items");
    expect((await status({ config: project.config })).streams).toMatchObject([{ stale: true, tableIsGone: true }]);
    await expect(backfill({ config: project.config, since: day(29), remove: true })).rejects.toMatchObject({
      kind: "needs-person",
    });
    await project.says(/has been emptied, so it is loaded again/, "sync");
    expect(await project.value(COUNT)).toBe(30);
  });

  test("a table that the source's deletes emptied is not loaded again", async () => {
    const stream = {
      fields: { id: "integer", gone: "boolean" },
      key: ["id"],
      cursor: "id",
      log: true,
      deleteMarker: "gone",
    };
    const project = await loaded(stream, [{ id: 1 }]);
    project.serve([{ id: 1 }, { id: 1, gone: true }]);
    expect((await sync({ config: project.config })).streams).toMatchObject([{ removed: 1 }]);
    expect((await sync({ config: project.config })).streams).toMatchObject([{ rows: 0 }]);
  });

  test("a column that someone dropped is filled again, or where rows cannot be merged a person is asked", async () => {
    const merged = await loaded(timed, daily(5));
    await destination.execute(merged, "alter table items drop column amount");
    await merged.says(/amount has been dropped, so everything is read again/, "sync");
    expect(await merged.rows("select count(*), count(amount) from items")).toEqual([[5, 5]]);

    const appended = await loaded(timed, daily(5), APPENDING);
    await destination.execute(appended, "alter table items drop column amount");
    await appended.refuses(3, /amount has been dropped.*refresh --remove/, "sync");
    await refresh({ config: appended.config, mode: "remove" });
    expect(await appended.rows("select count(*), count(amount) from items")).toEqual([[5, 5]]);
  });

  test.skipIf(destination.name === "snowflake")(
    "a column that someone narrowed gets a sibling, with every value",
    async () => {
      const project = await loaded(timed, daily(5));
      await destination.execute(project, "alter table items alter column amount type numeric(12,2)");
      await project.says(/new values go to amount_decimal/, "sync");
      expect(await project.rows("select amount_decimal, count(*) from items group by 1")).toEqual([[0.004999, 5]]);
    },
  );

  test.runIf(destination.name === "postgres").for(["varchar(3)", "char(3)"])(
    "a %s column, which would cut or pad trailing spaces, gets a sibling",
    async (type) => {
      const fields = { id: "integer", code: "string" };
      const project = await loaded({ fields, key: ["id"] }, [{ id: 1, code: "abc" }]);
      await destination.execute(project, `alter table items alter column code type ${type}`);
      project.serve([{ id: 1, code: "abc  " }]);
      await project.says(/new values go to code_string/, "sync");
      expect(await project.value("select code_string from items")).toBe("abc  ");
    },
  );

  test("adopting says where a column's type sends values elsewhere, and check foresees a NOT NULL column", async () => {
    const project = createJsonProject(
      { ...timed, records: daily(1) },
      { adopt: true },
      { destination: destination.fresh() },
    );
    await destination.execute(
      project,
      `create table items (id bigint, "${destination.name === "snowflake" ? "AT" : "at"}" varchar, theirs varchar not null)`,
    );
    await project.refuses(2, /theirs cannot be null and has no default/, "check");
    await destination.execute(project, "alter table items alter column theirs drop not null");
    await project.says(/its column at cannot hold every timestamp, so values of at go to at_timestamp/, "sync");
  });

  test("a column that the source dropped keeps its values through a full refresh, or is said to be emptied", async () => {
    for (const [key, words, kept] of [
      [["email"], /its column keeps the values it has/, 2],
      [[], /its column is emptied/, 0],
    ]) {
      const project = await loaded({ ...people, key }, times(2, person));
      project.serve(
        times(2, (id) => ({ email: person(id).email })),
        { fields: { email: "string" } },
      );
      await project.says(words, "sync");
      expect(await project.value("select count(name) from items")).toBe(kept);
    }
  });
});

test("a file that is merged by record hash is not doubled by a type that respells its values", async () => {
  const source = (columns) => ({ type: "file", config: { files: { items: { path: "items.csv", columns } } } });
  const project = createProject({ source: source({}), streams: { items: INCREMENTAL } });
  project.write("items.csv", 'id,amount\n1,"1,234.50"\n');
  await project.ok("sync");
  project.configure({ source: source({ amount: "decimal" }) });
  expect(await project.run("sync")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("may change each record's hash"),
  });
});

test("a user's column keeps its values and its default in DuckDB", async () => {
  const project = createJsonProject({ ...people, records: [person(1)] }, INCREMENTAL);
  await sync({ config: project.config });
  await duckdb.execute(
    project,
    "alter table items add column mark text default 'new'",
    "update items set mark = 'old'",
  );
  project.serve([person(1, "changed"), person(2)]);
  await project.ok("sync");
  expect((await project.rows("select mark from items order by email")).flat()).toEqual(["old", "new"]);
});

test.for([
  ["another order", {}, { deduplication: { order_by: ["amount asc"] } }, /order_by was not set, and is now amount asc/],
  ["full_refresh", {}, { load_strategy: "full_refresh" }, /full_refresh would drop the rows/],
  ["another type of key", {}, { column_types: { id: "string" } }, /merged by id, but .* merged by id_string/],
  ["appending", {}, APPENDING, /are now to be appended/],
])("%s takes a Remove", async ([, before, after, reason]) => {
  const project = createJsonProject({ ...timed, records: daily(3) }, before);
  await sync({ config: project.config });
  project.set(after);
  await project.refuses(2, reason, "sync");
  await refresh({ config: project.config, mode: "remove" });
  await sync({ config: project.config });
  expect(await project.value(COUNT)).toBe(3);
});
