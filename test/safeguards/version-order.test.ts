import { backfill, refresh, sync } from "connector";
import { expect, test } from "vitest";
import { connectors } from "../../packages/cli/src/registry.js";
import { duckdb, onEachDestination, onPostgres } from "../support/destinations.js";
import { createJsonProject, day, times } from "../support/json-project.js";

const log = (type) => ({
  fields: { id: "integer", version: type, note: "string", gone: "boolean" },
  key: ["id"],
  cursor: "version",
  log: true,
  deleteMarker: "gone",
});
const timed = {
  fields: { id: "integer", note: "string", at: "timestamp", gone: "boolean" },
  key: ["id"],
  cursor: "at",
};

/** Each pair is a key's earlier and later version, and which of them must win. */
const PAIRS = {
  string: [
    ["999", "1000", "later"],
    ["1000", "999", "earlier"],
    ["2026-10-25T02:30:00+02:00", "2026-10-25T02:10:00+01:00", "later"],
    ["2026-10-25T02:10:00+01:00", "2026-10-25T02:30:00+02:00", "earlier"],
    ["2062-01-01T00:00:00Z", "2026-01-01T00:00:00Z", "later"],
    ["zzz", "aaa", "later"],
    ["2026-02-30", "2026-02-01", "later"],
  ],
  timestamp: [
    ["2062-01-01T00:00:00Z", day(1), "later"],
    [day(1), "2062-01-01T00:00:00Z", "later"],
    [day(2), day(1), "earlier"],
    [day(2), null, "later"],
  ],
  date: [
    ["2062-01-01", "2026-01-01", "later"],
    ["2026-01-02", "2026-01-01", "earlier"],
  ],
};

onEachDestination("which version wins", (destination) => {
  const setUp = (stream, settings?) => createJsonProject(stream, settings, { destination: destination.fresh() });
  const current = (strategy) =>
    `select note from items ${strategy === "historical" ? "where _is_current" : ""} order by id`;

  test.for([
    ["string", "incremental"],
    ["string", "historical"],
    ["timestamp", "incremental"],
    ["date", "incremental"],
  ])("by a %s cursor in an %s stream, across syncs as within one", async ([type, load_strategy]) => {
    const pairs = PAIRS[type];
    const project = setUp(log(type), { load_strategy });
    const side = (index, note, offset) => pairs.map((pair, id) => ({ id: id + offset, version: pair[index], note }));
    project.serve(side(0, "earlier", 0));
    await sync({ config: project.config });
    project.serve([
      ...side(0, "earlier", 0),
      ...side(1, "later", 0),
      ...side(0, "earlier", 100),
      ...side(1, "later", 100),
    ]);
    const { streams } = await project.ok("sync");
    const winners = pairs.map(([, , winner]) => winner);
    expect((await project.rows(current(load_strategy))).flat()).toEqual([...winners, ...winners]);
    expect(streams).toMatchObject([{ lost: winners.filter((winner) => winner === "earlier").length }]);
  });

  test.for(["incremental", "historical"])(
    "after a Retain, an %s table holds what the source returned",
    async (load_strategy) => {
      const project = setUp(
        { ...log("integer"), records: [{ id: 1, version: 9, note: "misnumbered" }] },
        { load_strategy },
      );
      await sync({ config: project.config });
      project.serve([{ id: 1, version: 2, note: "right" }]);
      await project.ok("refresh", "--retain");
      expect(await project.rows(current(load_strategy))).toEqual([["right"]]);
    },
  );

  test.for([
    ["by the cursor", {}],
    ["by order_by", { deduplication: { order_by: ["note desc"] } }],
    ["with the marker excluded", { exclude_columns: ["gone"] }],
    ["in a historical table", { load_strategy: "historical" }],
  ])("a delete needs only its key, and false is no delete, %s", async ([, settings]) => {
    const first = times(3, (id) => ({ id, version: 5, note: `${id}` }));
    const project = setUp({ ...log("integer"), records: first }, settings);
    await sync({ config: project.config });
    const sameRead = [
      { id: 4, version: 5, note: "4" },
      { id: 4, gone: true },
    ];
    const again = [
      { id: 3, gone: true },
      { id: 3, version: 1, note: "0" },
    ];
    project.serve([...first, { id: 1, gone: true }, { ...first[1], gone: false }, ...sameRead, ...again]);
    expect((await project.ok("sync")).streams).toMatchObject([{ removed: 1 }]);
    expect((await project.rows(current(settings.load_strategy))).flat()).toEqual(["2", "0"]);
  });

  test("an unchanged row keeps its _loaded_at through a sync, a backfill and both refreshes", async () => {
    const records = (note) => [
      { id: 1, note: "same", at: day(1) },
      { id: 2, note, at: day(2) },
    ];
    const project = setUp({ ...timed, records: records("first") }, { overlap: "3650d" });
    const { config } = project;
    const stamps = (column) => project.rows(`select ${column} from items order by id`);
    await sync({ config });
    const extracted = await stamps("_extracted_at");
    let before = await stamps("_loaded_at");
    const commands = {
      sync: () => project.ok("sync"),
      backfill: () => backfill({ config, since: day(1), remove: true }),
      retain: () => refresh({ config, mode: "retain" }),
      remove: () => refresh({ config, mode: "remove" }),
    };
    for (const [name, run] of Object.entries(commands)) {
      project.serve(records(name));
      await run();
      const after = await stamps("_loaded_at");
      expect(
        after.map(([time], index) => time === before[index][0]),
        name,
      ).toEqual([true, false]);
      if (name === "sync") expect((await stamps("_extracted_at"))[0]).toEqual(extracted[0]);
      before = after;
    }
  });

  test.for([
    ["changes back", { id: 1, note: "A", at: day(1) }, [["A"]]],
    ["is deleted", { id: 1, at: day(1), gone: true }, []],
  ])(
    "a record that %s while a backfill holds another reading of it ends as the sync saw it",
    async ([, last, expected]) => {
      const stream = { ...timed, deleteMarker: "gone", records: [{ id: 1, note: "A", at: day(1) }] };
      const project = setUp(stream, { overlap: "3650d" });
      const { config } = project;
      await sync({ config });
      project.serve([{ id: 1, note: "B", at: day(1) }]);
      let hasCutIn = false;
      const destination = async (...where) => {
        const definition = await connectors.destination(...where);
        const open = (...settings) => {
          const warehouse = definition.open(...settings);
          const commit = warehouse.commit.bind(warehouse);
          warehouse.commit = async (request) => {
            if (!hasCutIn && request.changes.some(({ steps }) => steps.length > 0)) {
              hasCutIn = true;
              project.serve([last]);
              await sync({ config });
            }
            return commit(request);
          };
          return warehouse;
        };
        return { ...definition, open };
      };
      await backfill({ config, since: day(1), connectors: { destination } });
      expect([hasCutIn, await project.rows("select note from items")]).toEqual([true, expected]);
    },
  );
});

const CASE_BLIND = {
  duckdb: ["alter table items alter name type varchar collate nocase"],
  postgres: [
    "create collation blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false)",
    "alter table items alter name type text collate blind",
  ],
};

async function seesLetterCase(destination, statements) {
  const stream = { fields: { id: "integer", name: "string" }, key: ["id"], records: [{ id: 1, name: "ann" }] };
  const project = createJsonProject(stream, { load_strategy: "incremental" }, { destination: destination.fresh() });
  await project.ok("sync");
  await destination.execute(project, ...statements);
  project.serve([{ id: 1, name: "Ann" }]);
  await project.ok("sync");
  return project.value("select name from items");
}

test("a collation in DuckDB does not hide a change of letter case", async () => {
  expect(await seesLetterCase(duckdb, CASE_BLIND.duckdb)).toBe("Ann");
});

onPostgres("a collation", (destination) => {
  test("does not hide a change of letter case", async () => {
    expect(await seesLetterCase(destination, CASE_BLIND.postgres)).toBe("Ann");
  });
});
