// The SQL that each destination is sent, as files to review. After a change, run `npx vitest run test/sql -u`.
import { ownColumns } from "connector/contracts";
import { Warehouse } from "connector/warehouse";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { dialect as duckdb } from "../../packages/destination-duckdb/src/dialect.js";
import { postgresDialect } from "../../packages/destination-postgres/src/dialect.js";
import { snowflakeDialect } from "../../packages/destination-snowflake/src/dialect.js";
import { layOut } from "./lay-out.js";

const NOW = Date.parse("2026-03-01T12:00:00Z");
beforeAll(() => void vi.setSystemTime(NOW));
afterAll(() => void vi.useRealTimers());

const DIALECTS = {
  duckdb,
  postgres: postgresDialect("analytics", {}),
  snowflake: snowflakeDialect({ database: "raw", schema: "analytics" }),
};

const columns = [
  { name: "id", type: "integer" },
  { name: "note", type: "string" },
  { name: "updated", type: "timestamp" },
];
const [id, note, updated] = columns;
const STRATEGIES = {
  append: { write: "append", key: [] },
  "merge-by-key": { write: "merge", key: [id] },
  "merge-by-record-hash": { write: "merge", key: [] },
  historical: { write: "historical", key: [id] },
};
const TEMP = "orders_temp";
const tableOf = (strategy) => ({
  name: "orders",
  layout: { columns, order: [], cursor: updated, ...STRATEGIES[strategy] },
  tables: new Map(),
  hasRows: true,
  referenced: [],
});

/** A warehouse whose driver writes statements down, under headings, and answers as an empty database would. */
function recorder(dialect) {
  const lines = [];
  const run = async ({ sql, parameters = [], files }) => {
    const laidOut = layOut(sql);
    expect(laidOut.replace(/\s/g, "")).toBe(`${sql};`.replace(/\s/g, ""));
    lines.push(parameters.length > 0 ? `${laidOut} -- ${JSON.stringify(parameters)}` : laidOut, "");
    if (sql.includes("SELECT 'state'")) throw new Error("no such table");
    const rows = sql.includes("'facts'") ? [["facts", "n", null]] : sql.startsWith("SELECT COUNT") ? [[0, 0]] : [];
    return { rows, affected: files?.length ?? 1 };
  };
  const warehouse = new Warehouse(dialect, {
    withSession: (_, work) => work({ run }),
    upload: async (table, file) => dialect.upload && run({ sql: dialect.upload(table, file) }),
    isMissingTable: ({ message }) => message === "no such table",
  });
  return {
    warehouse,
    heading: (title) => lines.push(`-- ==== ${title} ====`, ""),
    commit: (change) => warehouse.commit({ jobId: "job", changes: [{ steps: [], ...change }] }),
    /** Leaves out what every commit has, which `state.sql` shows. */
    async step(table, step) {
      const start = lines.length;
      await this.commit({ table, expect: { live_token: "old" }, state: { live_token: "new" }, steps: [step] });
      lines.splice(
        lines.findIndex((line, index) => index >= start && line.startsWith(dialect.begin)),
        4,
      );
      lines.splice(-2);
    },
    text: () => lines.join("\n"),
  };
}

describe.for(Object.entries(DIALECTS))("the SQL for %s", ([name, dialect]) => {
  const files = [{ path: "/spool/orders/rows.csv", rows: 1, longestRow: 100, quote: dialect.traits.quote }];
  const load = (facts, options) => ({
    kind: "load",
    into: "orders",
    load: { files, hasNullKeys: false, hasDeletes: false, ...facts },
    generation: 2,
    ...options,
  });

  test.for(Object.keys(STRATEGIES))("%s", async (strategy) => {
    const sql = recorder(dialect);
    const table = tableOf(strategy);
    const { layout } = table;
    const show = async (title, step, changes = {}) => {
      sql.heading(title);
      await sql.step({ ...table, ...changes }, step);
    };
    const showMeasured = async (title, step) => {
      sql.heading(`${title}: the shrink guard's measure`);
      await sql.warehouse.measure(table, step);
      await show(title, step);
    };
    const swap = { kind: "swap", from: TEMP, generation: 2, sameKey: true, carried: [], blank: [] };

    sql.heading("Create the table and a refresh's temp table");
    await sql.warehouse.prepare(table, TEMP);
    sql.heading("Load");
    await sql.warehouse.upload("orders", files);
    await sql.step(table, load());
    if (layout.key.length > 0) {
      const byHand = { layout: { ...layout, order: [{ ...updated, descending: true }] } };
      const step = load({ hasDeletes: true, hasNullKeys: true }, { notesSightings: true });
      await show("Load beside a refresh, with deletes, null keys and order_by", step, byHand);
    }
    await showMeasured("Swap", swap);
    await show("Swap after a change of key", { ...swap, sameKey: false });
    if (name === "postgres" && layout.key.length === 0)
      await show("Swap a table that foreign keys refer to", swap, { referenced: [id.name, note.name] });
    if (layout.write === "historical") {
      await showMeasured("Close the keys that a full read lacked", { kind: "close-unseen", seen: { since: NOW } });
      await showMeasured("Close the keys that a Retain lacked", { kind: "close-unseen", seen: { generation: 2 } });
    } else {
      const bounds = [["2026-01-01T00:00:00Z", "2026-02-01T00:00:00Z"]];
      await showMeasured("Replace a range", { kind: "replace-range", from: TEMP, bounds, generation: 2, since: NOW });
      await show("Add a temp table's rows", { kind: "absorb", from: TEMP });
    }
    await showMeasured("Drop old generations", { kind: "drop-generations", below: 2 });
    await showMeasured("Clear", { kind: "clear" });
    await show("Correct times that a wrong clock wrote", { kind: "cap-times", at: NOW });
    sql.heading("Describe the generations");
    await sql.warehouse.generations(table, ["id"]);
    if (layout.write !== "append") await sql.warehouse.diff(table, { generation: 2, finishedAt: NOW, limit: 10 });
    sql.heading("Rename the table");
    await sql.warehouse.renameTable("orders", "sales", layout);
    await expect(sql.text()).toMatchFileSnapshot(`${name}/${strategy}.sql`);
  });

  test("state", async () => {
    const sql = recorder(dialect);
    const table = tableOf("append");
    const state = { live_token: "new", live_state: "{}" };
    sql.heading("Inspect, and again on finding that the tables are missing");
    await sql.warehouse.inspect(["orders"]);
    sql.heading("The first commit");
    await sql.commit({ table, state });
    sql.heading("Create a table, and add a JSON column");
    await sql.warehouse.prepare(table);
    table.layout.columns = [...columns, { name: "tags", type: "json" }];
    await sql.warehouse.prepare(table);
    sql.heading("What surrounds the steps of a later commit");
    const ifEmpty = { table: "orders", state: { live_state: "null" } };
    await sql.commit({ table, state, expect: { live_token: "old" }, expectsRows: true, steps: [load()], ifEmpty });
    sql.heading("Drop a temp table");
    await sql.warehouse.dropTempTable(TEMP);
    await expect(sql.text()).toMatchFileSnapshot(`${name}/state.sql`);
  });

  test("restoring, marking, erasing and copying", async () => {
    const sql = recorder(dialect);
    const WAITING = "orders_removed";
    const show = async (title, strategy, step, layout = {}) => {
      const table = tableOf(strategy);
      Object.assign(table.layout, layout);
      const catalog = new Map([...columns, ...ownColumns(table.layout)].map(({ name, type }) => [name, type]));
      table.tables = new Map(["orders", WAITING].map((each) => [each, catalog]));
      sql.heading(title);
      await (typeof step === "function" ? step(table) : sql.step(table, step));
    };
    const marking = { marksDeletes: true };
    const swap = { kind: "swap", from: TEMP, generation: 2, sameKey: true, carried: [], blank: [] };
    const preview = (table) => sql.warehouse.preview(table, swap, { readAt: NOW, limit: 20 });
    const bounds = [["2026-01-01T00:00:00Z", "2026-02-01T00:00:00Z"]];
    const matches = [{ column: note, texts: ["x:123"] }];

    await show("Compare a held refresh by key", "merge-by-key", preview);
    await show("Compare it by content", "append", preview);
    await show("Create a waiting table", "merge-by-key", (table) =>
      sql.warehouse.prepareWaiting(table, "orders_waiting"),
    );
    await show(
      "Swap, keeping and marking the keys that vanish",
      "merge-by-key",
      { ...swap, keepIn: WAITING, marks: true },
      marking,
    );
    await show(
      "Mark a range's keys",
      "merge-by-key",
      { kind: "replace-range", from: TEMP, bounds, generation: 2, since: NOW },
      marking,
    );
    await show("Mark old generations", "merge-by-key", { kind: "drop-generations", below: 2 }, marking);
    await show(
      "Load deletes that mark, beside a waiting table",
      "merge-by-key",
      load({ hasDeletes: true }, { waiting: [WAITING] }),
      marking,
    );
    await show("Restore by key", "merge-by-key", { kind: "restore", from: WAITING }, marking);
    await show("Restore a backfill's appended rows", "append", {
      kind: "restore",
      from: WAITING,
      unless: "in-generation",
    });
    await show("Search for a value", "append", () => sql.warehouse.search("orders", matches[0], () => {}));
    await show("Erase it", "historical", { kind: "erase", matches: new Map([["orders", matches]]) });
    await show("Read a table for a copy", "append", async ({ layout }) => {
      await sql.warehouse.parts("orders", 100_000);
      const part = {
        after: bounds[0][0],
        upTo: bounds[0][1],
        columns: [...columns, ...ownColumns(layout)],
        quote: '"',
      };
      await sql.warehouse.readPart("orders", part, () => {});
    });
    await show("Load a part of it", "append", load(), { isVerbatim: true });
    await expect(sql.text()).toMatchFileSnapshot(`${name}/removals.sql`);
  });

  test("a cursor held as text", async () => {
    const sql = recorder(dialect);
    const table = tableOf("merge-by-key");
    table.layout.cursor = note;
    sql.heading("Add a temp table's rows, comparing the cursor as a time or a number");
    await sql.step(table, { kind: "absorb", from: TEMP });
    await expect(sql.text()).toMatchFileSnapshot(`${name}/text-cursor.sql`);
  });
});
