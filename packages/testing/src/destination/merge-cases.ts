import { randomBytes } from "node:crypto";
import { type Cases, merging } from "./trial.js";

export const mergeCases: Cases = {
  async "a field named like a hidden column does not decide which rows are replaced"(trial) {
    const items = trial.stream(
      "items",
      merging({ rowid: "integer" }, [
        { id: 1, rowid: 0 },
        { id: 2, rowid: 0 },
      ]),
    );
    await trial.run("sync");
    items.records.push({ id: 2, rowid: 5 });
    await trial.run("sync");
    await trial.expectRows(
      "items",
      ["id", "rowid"],
      [
        [1, 0],
        [2, 5],
      ],
    );
  },

  async "thousands of keys stay apart, also those that differ only in case, accent or a trailing space"(trial) {
    const names = ["a", "A", "á", "a ", ...Array.from({ length: 2500 }, (_, index) => `key ${index}`)];
    const records = names.map((name, id) => ({ id, name }));
    trial.stream("items", { ...merging({ name: "string" }, records), primaryKey: ["name"] });
    await trial.run("sync");
    await trial.expectRows(
      "items",
      ["id", "name"],
      names.map((name, id) => [id, name]),
    );
  },

  async "the newest cursor wins a composite key, within and across syncs; then the later record"(trial) {
    const record = (id: number, region: string | null, version: number, note: string) => ({
      id,
      region,
      version,
      note,
    });
    const items = trial.stream("items", {
      ...merging({ region: "string", version: "integer", note: "string" }, [], "version"),
      primaryKey: ["id", "region"],
    });
    items.records.push(record(1, "a", 2, "kept"), record(1, "a", 1, "stale"), record(1, "b", 1, "replaced"));
    items.records.push(record(1, null, 1, "replaced"), record(1, "", 1, "earlier"), record(1, "", 1, "empty"));
    await trial.run("sync");
    items.records.push(record(1, "a", 1, "stale"), record(1, "b", 2, "newer"), record(1, null, 1, "tied"));
    await trial.run("sync");
    const rows = [
      ["a", 2, "kept"],
      ["b", 2, "newer"],
      [null, 1, "tied"],
      ["", 1, "empty"],
    ];
    await trial.expectRows("items", ["region", "version", "note"], rows);

    // What a Retain reads is the truth, whatever its cursor.
    items.records = [record(1, "a", 1, "reread")];
    await trial.run("refresh", { mode: "retain" });
    await trial.expectRows(
      "items",
      ["note", "_generation_id", "_first_generation_id"],
      rows.map(([, , note]) => (note === "kept" ? ["reread", 1, 0] : [note, 0, 0])),
    );
  },

  async "a delete marker removes its key unless it is null, false, absent or stale; a new cursor reads from the start"(
    trial,
  ) {
    const items = trial.stream("items", {
      ...merging(
        { version: "integer", gone: "string" },
        [1, 2, 3, 4].map((id) => ({ id, version: 5 })),
        "version",
      ),
      deleteMarker: "gone",
    });
    await trial.run("sync");
    items.records.push({ id: 1, version: 6, gone: "yes" }, { id: 2, version: 6, gone: null }, { id: 3, version: 6 });
    items.records.push({ id: 3, version: 6, gone: false });
    items.records.push({ id: 4, version: 4, gone: "yes" }, { id: 5, version: 1 }, { id: 5, version: 2, gone: "yes" });
    await trial.run("sync");
    items.fields = { id: "integer", gone: "string", revision: "integer" };
    items.cursor = { kind: "opaque", field: "revision" };
    items.records = [{ id: 2, revision: 1 }];
    await trial.run("sync");
    await trial.expectRows(
      "items",
      ["id", "version", "revision"],
      [
        [2, 6, 1],
        [3, 6, null],
        [4, 5, null],
      ],
    );
  },

  async "a cursor held as text orders as a number or a time, and an unchanged row is left alone"(trial) {
    const pairs = [
      ["1000", "999"],
      ["2026-01-01T02:10:00+01:00", "2026-01-01T02:30:00+02:00"],
      ["z", "a"],
      ["1", "1"],
    ];
    const side = (index: number) => pairs.map((pair, id) => ({ id, version: pair[index], tags: ["a"] }));
    const items = trial.stream("items", merging({ version: "string", tags: "json" }, side(0), "version"));
    const first = await trial.run("sync");
    items.records.push(...side(1));
    const second = await trial.run("sync");
    await trial.expectRows(
      "items",
      ["version", "_sync_id"],
      pairs.map(([stored]) => (stored === "z" ? ["a", second.jobId] : [stored, first.jobId])),
    );
  },

  async "keys may be very long, JSON, unfit for their column or wholly null"(trial) {
    const long = randomBytes(20_000).toString("hex");
    const keys = [
      { id: 1, name: `${long}a` },
      { id: 1, name: `${long}b` },
      { path: { a: [1] } },
      { path: { a: [2] } },
      { id: "x" },
      { id: "y" },
      {},
    ];
    const items = trial.stream("items", {
      ...merging(
        { name: "string", path: "json", note: "integer" },
        keys.map((key, note) => ({ ...key, note })),
      ),
      primaryKey: ["id", "name", "path"],
    });
    await trial.run("sync");
    items.records.push(...keys.map((key, note) => ({ ...key, note: note + 10 })));
    await trial.run("sync");
    // Nothing says that two records without any key are the same, so both stay.
    await trial.expectRows("items", ["note"], [[6], [10], [11], [12], [13], [14], [15], [16]]);
  },

  async "without a key, identical records stay apart and a second pull adds only what is new"(trial) {
    const items = trial.stream("items", {
      fields: { note: "string" },
      records: [{ note: "a" }, { note: "a" }, { note: "b" }],
      settings: { load_strategy: "incremental" },
    });
    await trial.run("sync");
    items.fields.blank = "string";
    items.records = ["a", "c", "a", "a"].map((note) => ({ note, blank: null }));
    await trial.run("sync");
    await trial.expectRows("items", ["note"], [["a"], ["a"], ["a"], ["b"], ["c"]]);
    await trial.run("refresh", { mode: "remove" });
    await trial.expectRows(
      "items",
      ["note", "_first_generation_id"],
      [
        ["a", 0],
        ["a", 0],
        ["a", 0],
        ["c", 0],
      ],
    );
  },
};
