import { deepStrictEqual, strictEqual } from "node:assert";
import { appending, type Cases, merging, withIds } from "./trial.js";

export const schemaCases: Cases = {
  async "columns are only ever added: a dropped one keeps its values, and a changed type gets a sibling"(trial) {
    const items = trial.stream("items", appending({ title: "string", size: "integer" }, [{ title: "old", size: 42 }]));
    const columns = ["title", "headline", "size", "size_string"];
    await trial.run("sync");
    items.fields = { headline: "string", size: "string" };
    items.records.push({ headline: "new", size: "n/a" });
    await trial.run("sync");
    await trial.expectRows("items", columns, [
      ["old", null, 42, null],
      [null, "new", null, "n/a"],
    ]);

    items.fields.rank = "integer";
    items.records = [{ headline: "refreshed", size: "42", rank: 1 }];
    await trial.run("refresh", { mode: "remove" });
    items.records.push({ headline: "later" });
    await trial.run("sync");
    await trial.expectRows(
      "items",
      [...columns, "rank"],
      [
        [null, "refreshed", null, "42", 1],
        [null, "later", null, null, null],
      ],
    );
  },

  async "a table that was dropped is loaded again, with the types that its fields have now"(trial) {
    const items = trial.stream("items", merging({ size: "integer" }, [{ id: 1, size: 1 }]));
    await trial.run("sync");
    await trial.execute("DROP TABLE items");
    items.fields.size = "decimal";
    items.records = [{ id: 1, size: 1.5 }];
    await trial.run("sync");
    await trial.expectRows("items", ["id", "size"], [[1, 1.5]]);
  },

  async "every odd field name gets a column of its own, and keeps it"(trial) {
    const long = "n".repeat(300);
    const names = [
      ...["userId", "userid", "cost$", "cost%", "Café", "größe", "a+b", "a-b", "1st", 'a"b', "a'b", "a\\", "?", "$1"],
      ...["order", "groups", "authorization", "current_date", "constraint", "xmin", "_meta", "s", "t"],
      ...[`${long}a`, `${long}b`],
    ];
    const record = (round: number) => Object.fromEntries(names.map((name) => [name, `${round}\n${name}`]));
    const items = trial.stream("items", {
      ...merging(Object.fromEntries(names.map((name) => [name, "string"])), [{ id: 1, ...record(1) }]),
      settings: { deduplication: { order_by: ["order"] } },
    });
    await trial.run("sync");
    items.records.push({ id: 1, ...record(2) });
    await trial.run("sync");
    const rows = await trial.rows("items");
    strictEqual(rows.length, 1);
    const values = Object.values(rows[0] ?? {}).filter((value) => /^\d\n/.test(`${value}`));
    deepStrictEqual(values.sort(), Object.values(record(2)).sort());
  },

  async "21 streams get 21 tables: one name in three namespaces, odd and long names, no columns, no records"(trial) {
    const odd = {
      "a.users": "a_users",
      "b.users": "b_users",
      users: "users",
      Größe: "größe",
      "1+1": "1_1",
      order: "order",
    };
    const plain = Array.from({ length: 11 }, (_, index) => `plain_${index}`);
    const streams = [...Object.keys(odd), ...plain, `${"t".repeat(300)}a`, `${"t".repeat(300)}b`];
    for (const [index, name] of streams.entries()) trial.stream(name, appending({ id: "integer" }, withIds(index)));
    trial.stream("no_columns", appending({}, [{}, {}]));
    trial.stream("no_records", appending({ id: "integer" }, []));
    const report = await trial.run<{ streams: { table: string }[] }>("sync");

    const tables = report.streams.map(({ table }) => table);
    deepStrictEqual(tables.slice(0, 6), Object.values(odd));
    const selects = tables
      .slice(0, streams.length)
      .map((table, index) => `SELECT id, ${index} FROM ${trial.identifier(table)}`);
    deepStrictEqual(
      (await trial.query(`${selects.join(" UNION ALL ")} ORDER BY 1`)).rows,
      streams.map((_, index) => [index, index]),
    );
    await trial.expectRows("no_columns", ["_generation_id"], [[0], [0]]);
    await trial.expectRows("no_records", ["id"], []);
  },
};
