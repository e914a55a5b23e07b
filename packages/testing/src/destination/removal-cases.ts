import { deepStrictEqual, ok } from "node:assert";
import type { Preview } from "connector/contracts";
import { appending, type Cases, merging, type Trial, withIds } from "./trial.js";

const STAMPED = ["id", "_generation_id"];

async function preview(trial: Trial): Promise<Omit<Preview, "pending">> {
  const [{ added, removed, changed }] = await trial.run<[Preview]>("diff");
  return { added, removed, changed };
}

export const removalCases: Cases = {
  async "a held refresh shows what it would change, and what publishing removes can be restored"(trial) {
    const items = trial.stream(
      "items",
      merging(
        { note: "string" },
        withIds(1, 2, 3).map(({ id }) => ({ id, note: "old" })),
      ),
    );
    await trial.run("sync");
    items.records = [{ id: 2, note: "old" }, { id: 3, note: "OLD" }, { id: 4 }];
    await trial.run("refresh", { mode: "remove", hold: true });
    deepStrictEqual(await preview(trial), {
      added: { count: 1, examples: [{ id: 4, note: null }] },
      removed: { count: 1, examples: [{ id: 1, note: "old" }] },
      changed: {
        count: 1,
        columns: { note: 1 },
        examples: [{ key: { id: 3 }, before: { note: "old" }, after: { note: "OLD" } }],
      },
    });
    await trial.run("refresh", { publish: true });
    await trial.run("restore");
    await trial.expectRows(
      "items",
      [...STAMPED, "note"],
      [
        [1, 0, "old"],
        [2, 1, "old"],
        [3, 1, "OLD"],
        [4, 1, null],
      ],
    );
  },

  async "rows without a key are compared, and restored, by their content and their number"(trial) {
    const items = trial.stream("items", { fields: { id: "integer" }, records: withIds(1, 1, 1, 2, 3) });
    await trial.run("sync");
    items.records = withIds(1, 2, 2, 3);
    await trial.run("refresh", { mode: "remove", hold: true });
    const { added, removed } = await preview(trial);
    deepStrictEqual([added.examples, removed.examples], [withIds(2), withIds(1, 1)]);
    await trial.run("refresh", { publish: true });
    await trial.run("restore");
    await trial.expectRows("items", STAMPED, [[1, 1], [1, 1], ...[1, 2, 2, 3].map((id) => [id, 2])]);
  },

  async "deletes: mark keeps the row of a key that goes, and unmarks one that returns"(trial) {
    const script = {
      ...merging({ gone: "boolean" }, withIds(1, 2, 3, 4)),
      deleteMarker: "gone",
      settings: { deletes: "mark" },
    };
    const items = trial.stream("items", script);
    const marked = async (): Promise<number[]> => {
      const rows = await trial.rows("items");
      ok(rows.length === 4 && rows.every((row) => row._deleted_at === null || row._deleted_at === row._loaded_at));
      return rows.flatMap((row) => (row._deleted_at === null ? [] : Number(row.id))).sort();
    };
    items.records.push({ id: 5, gone: true });
    await trial.run("sync");
    items.records.push({ id: 1, gone: true });
    await trial.run("sync");
    deepStrictEqual(await marked(), [1]);
    items.records = [...withIds(3, 4), { id: 4, gone: true }];
    await trial.run("refresh", { mode: "remove", allowShrink: true });
    deepStrictEqual(await marked(), [1, 2, 4]);
    await trial.run("restore");
    deepStrictEqual(await marked(), [1, 4]);
    items.records.push({ id: 1 });
    await trial.run("sync");
    deepStrictEqual(await marked(), [4]);
  },

  async "erase finds a value in text, numbers, JSON and undeclared fields, and no other"(trial) {
    const value = `o'b"r\\i%n`;
    const records = [{ name: value }, { age: 7 }, { from: { names: ["x", value] } }, { more: value }];
    const others = [{ name: `${value}s` }, { age: 77 }, { from: { other: value } }, { less: value }];
    const numbered = [...records, ...others].map((record, id) => ({ id, ...record }));
    trial.stream("items", appending({ id: "integer", name: "string", age: "integer", from: "json" }, numbered));
    await trial.run("sync");
    for (const where of [`name=${value}`, "age=7", `from.names=${value}`, `more=${value}`])
      await trial.run("erase", { where });
    await trial.expectRows("items", ["id"], [[4], [5], [6], [7]]);
  },
};
