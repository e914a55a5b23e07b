import { ConnectorError, copy, ExactNumber, erase, generations, refresh, sync } from "connector";
import { expect, test } from "vitest";
import { beforeEachCommit } from "../support/before-commit.js";
import { onEachDestination, onPostgres, onSnowflake } from "../support/destinations.js";
import { day, JSON_SOURCE, times } from "../support/json-project.js";
import { createTwinProject } from "../support/twin-project.js";

const ITEMS = { fields: { id: "integer", at: "timestamp", note: "string", data: "json" }, key: ["id"], cursor: "at" };
const item = (id) => ({
  id,
  at: day(id),
  note: `it's "${id}",\n`,
  data: { big: new ExactNumber("9007199254740993"), id },
});
const COPY = ["copy", "--from", "main", "--connection", "twin"];
const OWN_FILE = { type: "duckdb", config: { path: "twin.duckdb" } };

function setUp(stream, main, twin) {
  const project = createTwinProject(stream, main, twin);
  const [onMain, onTwin] = ["main", "twin"].map((connection) => ({ config: project.config, connection }));
  const all = (connection) => project.rowsOf(connection, "select * from items order by id, _extracted_at");
  return {
    ...project,
    onMain,
    onTwin,
    all,
    expectSame: async () => expect(await all("twin")).toEqual(await all("main")),
  };
}

/** Loads in several syncs, so that the rows were extracted at several times. */
async function loadInSteps(project, records) {
  project.serve(records);
  for (const upTo of [10, 20, 30, 40]) await sync({ ...project.onMain, asOf: day(upTo + 1) });
}

function expectCopies(settings, from, to) {
  return async () => {
    const project = setUp(ITEMS, { destination: from(), streams: { items: settings } }, { destination: to() });
    project.serve(times(3, item));
    await sync(project.onMain);
    project.serve([{ ...item(2), note: "edited" }, item(3)]);
    await refresh({ ...project.onMain, mode: "retain" });
    expect((await project.ok(...COPY)).streams).toMatchObject([{ generation: 1, flagged: 0 }]);
    await project.expectSame();
    expect(await generations(project.onTwin)).toEqual(await generations(project.onMain));
    expect((await sync(project.onTwin)).streams).toMatchObject([{ rows: 0, generation: 1 }]);
    await project.refuses(2, /already has rows/, ...COPY);
  };
}

onEachDestination("copy", (destination) => {
  const [fresh, ownFile] = [() => destination.fresh(), () => OWN_FILE];
  const target = destination.name === "duckdb" ? ownFile : fresh;
  test(
    "a merging table comes from DuckDB",
    expectCopies({}, () => ({ type: "duckdb" }), target),
  );
  test("a historical table goes to DuckDB", expectCopies({ load_strategy: "historical" }, fresh, ownFile));
  test(
    "an appending table stays in its kind of database",
    expectCopies({ deduplication: { strategy: "none" } }, fresh, target),
  );

  test("it resumes after a failure, and keeps syncs out until it ends", async () => {
    const project = setUp(
      ITEMS,
      { destination: fresh(), streams: { items: { deduplication: { strategy: "none" } } } },
      { destination: target(), commit: { rows: 10 } },
    );
    await loadInSteps(project, times(40, item));
    let commits = 0;
    const connectors = beforeEachCommit(
      () => ++commits === 4 && Promise.reject(new ConnectorError("fatal", "the line is dead")),
    );
    await expect(copy({ ...project.onTwin, from: "main", connectors })).rejects.toThrow("the line is dead");
    expect(await project.all("twin")).toHaveLength(20);
    await project.refuses(4, /a copy from main is unfinished/, "sync", "--connection", "twin");
    const committed = [];
    await copy({
      ...project.onTwin,
      from: "main",
      onEvent: ({ type, rows }) => type === "committed" && committed.push(rows),
    });
    expect(committed[0]).toBe(30);
    await project.expectSame();
  });

  test("it follows an original that changes meanwhile, and an erase on either side", async () => {
    const project = setUp(
      ITEMS,
      { destination: fresh(), retry: { attempts: 3, backoff: 0 } },
      { destination: target(), commit: { rows: 10 } },
    );
    await loadInSteps(project, times(45, item));
    const meanwhile = {
      3: () => erase({ ...project.onTwin, where: "data.id=35" }),
      5: () => erase({ ...project.onMain, where: "id=1" }),
      6: () => sync(project.onMain),
    };
    let commits = 0;
    await copy({ ...project.onTwin, from: "main", connectors: beforeEachCommit(() => meanwhile[++commits]?.()) });
    const expected = times(45, (id) => [id]).filter(([id]) => id !== 1 && id !== 35);
    expect(await project.rowsOf("twin", "select id from items order by 1")).toEqual(expected);
    await refresh({ ...project.onTwin, mode: "retain" });
    expect(await project.rowsOf("twin", "select id from items order by 1")).toEqual(expected);
  });
});

onPostgres("copy", (destination) => {
  test("what Postgres cannot hold is flagged or renamed, and the edges of time arrive", async () => {
    const long = "a".repeat(70);
    const stream = { ...ITEMS, fields: { ...ITEMS.fields, [long]: "string", xmin: "integer", when: "timestamp" } };
    const project = setUp(stream, {}, { destination: destination.fresh() });
    project.serve([
      { ...item(1), note: "a\0b", [long]: "kept", xmin: 5, when: "0001-01-01T00:00:00+01:00" },
      { ...item(2), data: { huge: new ExactNumber("1e200000") }, when: "9999-12-31T23:00:00-02:00" },
    ]);
    await sync(project.onMain);
    expect((await project.ok(...COPY)).streams).toMatchObject([{ rows: 2, flagged: 2 }]);
    const copied = await project.all("twin");
    expect(copied[0].slice(2, 6)).toEqual(["a\ufffdb", item(1).data, "kept", 5]);
    const edges = `select extract(epoch from "when")::bigint, _meta->'changes'->0->>'field' from items order by id`;
    expect(await project.rowsOf("twin", edges)).toEqual([
      [-62135600400, "note"],
      [253402304400, "data"],
    ]);
    await refresh({ ...project.onTwin, mode: "retain" });
    expect((await project.all("twin")).map((row) => row.slice(0, 7))).toEqual(copied.map((row) => row.slice(0, 7)));
  });

  onSnowflake("copy between servers", (other) => {
    test(
      "from Postgres",
      expectCopies(
        { deletes: "mark" },
        () => destination.fresh(),
        () => other.fresh(),
      ),
    );
    test(
      "to Postgres",
      expectCopies(
        {},
        () => other.fresh(),
        () => destination.fresh(),
      ),
    );
  });
});

test.for([
  [
    "another account",
    { source: { type: JSON_SOURCE, config: { account: "other" } } },
    /is from json, and twin reads json other/,
  ],
  [
    "other settings of its source",
    { source: { type: JSON_SOURCE, config: { folder: "other" } } },
    /have different settings/,
  ],
  [
    "a column that only it hashes",
    { hash_salt: "pepper", streams: { items: { hash_columns: ["note"] } } },
    /note is now hashed/,
  ],
  ["another key", { streams: { items: { deduplication: { unique_columns: ["note"] } } } }, /merged by id/],
])("a target with %s is refused", async ([, twin, reason]) => {
  const project = setUp(ITEMS, {}, twin);
  project.serve(times(2, item));
  await sync(project.onMain);
  await project.refuses(2, reason, ...COPY);
  await expect(project.all("twin")).rejects.toThrow("does not exist");
});

test("an encrypted position is encrypted anew, and never stored in clear", async () => {
  const project = setUp(
    ITEMS,
    { hash_salt: "pepper", streams: { items: { exclude_columns: ["note"] } } },
    { hash_salt: undefined },
  );
  project.serve(times(2, item));
  await sync(project.onMain);
  await project.refuses(2, /needs a hash_salt too/, ...COPY);
  project.configure({}, { hash_salt: "salt" });
  await project.ok(...COPY);
  expect((await project.rowsOf("twin", "select live_state from _connector_state"))[0][0]).toContain("$sealed");
  expect((await sync(project.onTwin)).streams).toMatchObject([{ rows: 0 }]);
});

test("the target's erasure takes a historical key's earlier versions, as it would in a table", async () => {
  const project = setUp({ ...ITEMS, cursor: undefined }, { streams: { items: { load_strategy: "historical" } } }, {});
  for (const notes of [
    ["earlier", "ann"],
    ["ann", "later"],
  ]) {
    project.serve(notes.map((note, id) => ({ id, note })));
    await sync(project.onMain);
  }
  await erase({ ...project.onTwin, where: "note=ann" });
  expect((await project.ok(...COPY)).streams).toMatchObject([{ rows: 1, erased: 3 }]);
  expect(await project.rowsOf("twin", "select id, note from items")).toEqual([[1, "later"]]);
});
