import { deepStrictEqual } from "node:assert";
import { type Cases, day, merging } from "./trial.js";

const settings = { load_strategy: "historical" };

export const historyCases: Cases = {
  async "historical adds a version only when content changes, closes deleted keys and ignores older sightings"(trial) {
    const items = trial.stream("items", {
      ...merging({ region: "string", note: "string", gone: "boolean" }, []),
      primaryKey: ["id", "region"],
      deleteMarker: "gone",
      settings,
    });
    const see = async (date: number, ...records: Record<string, unknown>[]): Promise<void> => {
      items.extractedAt = Date.parse(day(date));
      items.records.push(...records);
      await trial.run("sync");
    };
    await see(1, { id: 1, note: "a" }, { id: 1, note: "a" }, { id: 2, note: "a" }, { id: 3, note: "a" });
    await see(3, { id: 1, note: "a" }, { id: 2, note: "b" }, { id: 3, gone: true }, { id: 4, gone: true });
    await see(2, { id: 1, note: "late" }, { id: 3, note: "late" });
    await see(4, { id: 2, note: "a" }, { id: 3, note: "a" });
    await trial.expectRows(
      "items",
      ["id", "note", "_valid_from", "_valid_to", "_is_current"],
      [
        [1, "a", day(1), null, true],
        [2, "a", day(1), day(3), false],
        [2, "b", day(3), day(4), false],
        [2, "a", day(4), null, true],
        [3, "a", day(1), day(3), false],
        [3, "a", day(4), null, true],
      ],
    );
  },

  async "historical orders one batch's versions by the cursor, and a Retain closes the keys that vanished"(trial) {
    const records = [
      { id: 1, version: 2 },
      { id: 1, version: 1 },
      { id: 1, version: 3 },
      { id: 2, version: 1 },
    ];
    const items = trial.stream("items", { ...merging({ version: "integer" }, records, "version"), settings });
    await trial.run("sync");
    items.records = [{ id: 1, version: 3 }];
    await trial.run("refresh", { mode: "retain" });
    await trial.expectRows(
      "items",
      ["id", "version", "_is_current", "_generation_id"],
      [
        [1, 1, false, 0],
        [1, 2, false, 0],
        [1, 3, true, 1],
        [2, 1, false, 0],
      ],
    );
  },

  async "historical without a cursor closes the keys that a full read lacks"(trial) {
    const records = [
      { id: 1, tags: ["a"] },
      { id: 2, tags: [] },
    ];
    const items = trial.stream("items", { ...merging({ tags: "json" }, records), cursor: undefined, settings });
    await trial.run("sync");
    items.records = records.slice(0, 1);
    await trial.run("sync");
    await trial.expectRows(
      "items",
      ["id", "tags", "_is_current"],
      [
        [1, ["a"], true],
        [2, [], false],
      ],
    );
    deepStrictEqual((await trial.query("SELECT id FROM items WHERE _valid_to >= _valid_from")).rows, [[2]]);
  },
};
