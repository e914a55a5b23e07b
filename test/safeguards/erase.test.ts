import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { clear, erase, refresh, rename, restore, sync } from "connector";
import { expect, test } from "vitest";
import { record, scriptedProject, state } from "../protocol/support.js";
import { beforeEachCommit } from "../support/before-commit.js";
import { onEachDestination } from "../support/destinations.js";
import { createJsonProject, day, times } from "../support/json-project.js";

const PERSON = "x:needle";
const MESSAGES = {
  fields: { id: "integer", at: "timestamp", from: "json", text: "string" },
  key: ["id"],
  cursor: "at",
};
const message = (id, guid = `x:${id}`, text = guid === PERSON ? "a private word" : "hello") => ({
  id,
  at: day(id),
  from: { guid },
  text,
});
const ERASE = ["erase", "--where", `from.guid=${PERSON}`];

/** The project's files that hold a text, unpacked if need be. */
function filesWith({ directory }, pattern) {
  return readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !/^(source|script|reads)\./.test(entry.name))
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((path) =>
      pattern.test((path.endsWith(".gz") ? gunzipSync(readFileSync(path)) : readFileSync(path)).toString("latin1")),
    );
}

onEachDestination("erase", (destination) => {
  async function loaded(records, settings = {}, connection = {}, stream = {}) {
    const project = createJsonProject({ ...MESSAGES, ...stream, records }, settings, {
      destination: destination.fresh(),
      ...connection,
    });
    await sync({ config: project.config, asOf: day(100) });
    return {
      ...project,
      ids: async (table = "items") => (await project.rows(`select id from ${table} order by 1`)).flat(),
    };
  }

  test("a person leaves every table and file, and nothing brings them back", async () => {
    const records = [message(1, PERSON), message(2, PERSON), message(3), message(4, `${PERSON}s`, "hello"), message(5)];
    const project = await loaded(records, {}, { archive: { url: "archive" } });
    const { config } = project;
    project.serve(records.slice(1));
    await refresh({ config, mode: "remove" });
    await refresh({ config, mode: "remove", hold: true });
    await project.refuses(3, /in 1 row of items, 2 rows held or waiting.*backups.*add --yes/, ...ERASE);
    expect(await project.ids()).toEqual([2, 3, 4, 5]);
    expect(filesWith(project, /private word/)).not.toEqual([]);

    const { code, stdout, stderr } = await project.run(...ERASE, "--yes");
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/1 row of items\n.*2 rows held.*\n.*4 records of the archive[\s\S]*Out of reach/),
    ]);
    expect(stdout + stderr + JSON.stringify(await project.rows("select * from _connector_state"))).not.toContain(
      PERSON,
    );
    expect(filesWith(project, /private word|needle(?!s)/)).toEqual([]);
    const manifests = filesWith(project, /"files"/).filter((path) => path.endsWith(".json"));
    expect(manifests.map((path) => JSON.parse(readFileSync(path, "utf8")).files[0].records)).toEqual([3, 3, 3]);

    project.serve(records);
    await refresh({ config, publish: true });
    await restore({ config, all: true });
    expect((await project.ok("refresh", "--retain")).streams).toMatchObject([{ erased: 2 }]);
    expect(await project.ids()).toEqual([3, 4, 5]);
    await clear({ config });
    await sync({ config });
    project.set({ target_table: "elsewhere" });
    await sync({ config });
    expect([await project.ids(), await project.ids("elsewhere")]).toEqual([
      [3, 4, 5],
      [3, 4, 5],
    ]);
    expect(filesWith(project, /private word/)).toEqual([]);

    await erase({ config, where: "id=03" });
    expect([await project.ids(), await project.ids("elsewhere")]).toEqual([
      [4, 5],
      [4, 5],
    ]);
  });

  test("a first sync that is under way stores nothing of the person", async () => {
    const records = times(40, (id) => message(id, id % 10 === 5 ? PERSON : undefined));
    const project = createJsonProject(
      { ...MESSAGES, records },
      {},
      { destination: destination.fresh(), archive: { url: "archive" }, commit: { rows: 10 } },
    );
    const { config } = project;
    let commits = 0;
    // The first is of the state alone, and the fourth has rows that were read before the erase.
    const connectors = beforeEachCommit(async () => {
      if (++commits === 1) await erase({ config, where: "id=1" });
      if (commits === 4) await erase({ config, where: `from.guid=${PERSON}` });
    });
    expect((await sync({ config, connectors })).streams).toMatchObject([{ erased: 3 }]);
    expect(commits).toBeGreaterThan(4);
    expect(await project.rows("select count(*), min(id) from items")).toEqual([[35, 2]]);
    expect(filesWith(project, /private word/)).toEqual([]);
  });

  test("a hashed column takes the clear value, or its hash, and only under its own salt", async () => {
    const project = await loaded(
      [message(1, PERSON), message(2), message(3)],
      { hash_columns: ["from.guid"] },
      { hash_salt: "pepper" },
    );
    const { config } = project;
    project.configure({ hash_salt: "paprika" });
    await project.refuses(2, /another hash_salt/, ...ERASE, "--yes");
    project.configure({ hash_salt: "pepper" });
    await project.ok(...ERASE, "--yes");
    const [[{ guid }]] = await project.rows(
      `select ${destination.name === "snowflake" ? '"FROM"' : '"from"'} from items where id = 2`,
    );
    await erase({ config, where: `from.guid=${guid}` });
    await refresh({ config, mode: "retain" });
    expect(await project.ids()).toEqual([3]);
  });

  test("a historical key goes with all its versions, unless only an earlier one matches", async () => {
    const project = await loaded(
      [message(1, "x:earlier", "a private word"), message(2, PERSON)],
      { load_strategy: "historical" },
      { archive: { url: "archive" } },
      { cursor: undefined },
    );
    project.serve([message(1, PERSON), message(2)]);
    await sync({ config: project.config });
    expect((await project.ok(...ERASE, "--yes")).streams).toMatchObject([{ rows: 3 }]);
    expect(await project.rows("select id, text from items")).toEqual([[2, "hello"]]);
    expect(filesWith(project, /private word/)).toEqual([]);
  });

  test("a value is found in JSON held as text, however that escapes it, and in a padded hash", async () => {
    const texts = [["b", "ann"], '["\\u0061nn"]', "anna"];
    const records = [...texts.map((text, index) => message(index + 1, undefined, text)), message(4, `${PERSON} `)];
    const project = await loaded(records, { hash_columns: ["from.guid"] }, { hash_salt: "pepper" });
    await erase({ config: project.config, where: "text=ann" });
    expect((await project.ok(...ERASE, "--yes")).outOfReach.at(-1)).toContain("another spelling");
    expect(await project.ids()).toEqual([3]);
  });

  test("a table that a renamed connection left behind is erased too", async () => {
    const project = await loaded(
      [message(1, PERSON), message(2)],
      { target_table: "earlier" },
      { archive: { url: "archive" } },
    );
    const { config } = project;
    project.set({});
    await sync({ config });
    project.write("connector.yaml", readFileSync(config, "utf8").replace("  main:", "  renamed:"));
    await rename({ config, fromConnection: "main" });
    await project.ok(...ERASE, "--yes");
    expect([await project.ids(), await project.ids("earlier")]).toEqual([[2], [2]]);
    expect(filesWith(project, /private word/)).toEqual([]);
  });

  test("erasing the last row is not taken for an emptied table, and a value that did not fit is found", async () => {
    const project = await loaded([{ ...message(1), id: "Ann@Example.com" }], { load_strategy: "historical" });
    await erase({ config: project.config, where: "id= ann@example.com" });
    await project.ok("sync");
    expect(await project.ids()).toEqual([]);
  });
});

test.for([
  ["form.guid=x:1", /No row of main has the field form.guid.*from/],
  ["from.giud=x:1", /No row of main has the field from.giud/],
  ["from=x:1", /No row of main has the field from/],
  ["text=hello", /privacy settings leave out/],
  ["at=2026-01-01", /takes only text or a number/],
  ["x:1", /takes a field and a value/],
  ["id=", /takes a field and a value/],
])("erase --where %s could find nobody, and is refused", async ([where, reason]) => {
  const project = createJsonProject({ ...MESSAGES, records: [message(1)] }, { exclude_columns: ["text"] });
  await sync({ config: project.config });
  await project.refuses(2, reason, "erase", "--where", where, "--yes");
});

test("a position that has the value is encrypted, which takes a salt", async () => {
  const stream = {
    name: "people",
    json_schema: { properties: { email: { type: "string" } } },
    supported_sync_modes: ["incremental"],
    source_defined_cursor: true,
  };
  const project = scriptedProject("airbyte", [stream]);
  const [email, command] = ["needle@example.com", ["erase", "--where", "email=needle@example.com", "--yes"]];
  project.play([record("people", { email }), state("people", { last: email })]);
  await project.ok("sync");
  expect(await project.run(...command)).toMatchObject({ code: 3, stderr: expect.stringContaining("hash_salt") });
  expect(await project.rows("select * from people")).toEqual([]);
  project.configure({ hash_salt: "pepper" });
  await project.ok(...command);
  expect(filesWith(project, /needle/)).toEqual([]);
  await project.ok("sync");
  expect(JSON.stringify(project.reads().at(-1))).toContain(email);
  expect(filesWith(project, /needle/)).toEqual([]);
});
