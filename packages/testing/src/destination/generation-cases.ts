import { deepStrictEqual, rejects } from "node:assert";
import type { Diff, GenerationSummary } from "connector/contracts";
import type { Script } from "./script.js";
import { appending, type Cases, day, merging, withIds } from "./trial.js";

const STAMPED = ["id", "_generation_id"];

function windowed(script: Script): Script {
  return { ...script, cursor: { kind: "window", field: "at" } };
}

export const generationCases: Cases = {
  async "no downtime: an interrupted refresh leaves the old rows, and resuming it publishes both attempts' rows"(
    trial,
  ) {
    const items = trial.stream("items", merging({}, withIds(1, 2, 3)));
    await trial.run("sync");
    await trial.execute("CREATE VIEW seen AS SELECT id, _generation_id, _first_generation_id FROM items");
    const old = [1, 2, 3].map((id) => [id, 0]);

    Object.assign(items, { records: withIds(2, 3, 4, 5), pageSize: 2, failAt: 2 });
    await rejects(trial.run("refresh", { mode: "remove" }), /scripted failure/);
    await trial.expectRows("seen", STAMPED, old);

    items.failAt = undefined;
    trial.intercept = async (commit, real) => {
      await trial.expectRows("seen", STAMPED, old);
      return real(commit);
    };
    deepStrictEqual((await trial.run("refresh", { mode: "remove" })).streams[0]?.rows, 2);
    await trial.expectRows(
      "seen",
      [...STAMPED, "_first_generation_id"],
      [2, 3, 4, 5].map((id) => [id, 1, id < 4 ? 0 : 1]),
    );
  },

  async "an overwrite with no earlier data resumes; a failed one keeps the table, and an empty one empties it only when allowed"(
    trial,
  ) {
    const items = trial.stream("items", {
      fields: { id: "integer" },
      records: withIds(1, 1, 2),
      pageSize: 2,
      failAt: 2,
    });
    await rejects(trial.run("sync"), /scripted failure/);
    await trial.expectRows("items", STAMPED, []);
    items.failAt = undefined;
    await trial.run("sync");
    Object.assign(items, { records: [], failAt: 0 });
    await rejects(trial.run("sync"), /scripted failure/);
    await trial.expectRows(
      "items",
      STAMPED,
      [1, 1, 2].map((id) => [id, 1]),
    );
    items.failAt = undefined;
    await rejects(trial.run("sync"), /only 0 of 3 rows would be left/);
    await trial.run("sync", { allowShrink: true });
    await trial.expectRows("items", STAMPED, []);
  },

  async "a cancelled refresh removes nothing, and syncs go on; clear erases rows and cursor"(trial) {
    const items = trial.stream("items", { ...appending({ id: "integer" }, withIds(1, 2)), pageSize: 1 });
    await trial.run("sync");
    items.failAt = 1;
    await rejects(trial.run("refresh", { mode: "remove" }), /scripted failure/);
    await trial.run("abandon");
    Object.assign(items, { records: withIds(1, 2, 3), failAt: undefined, pageSize: 3 });
    await trial.run("sync");
    await trial.expectRows(
      "items",
      STAMPED,
      [1, 2, 3].map((id) => [id, 0]),
    );
    await trial.run("clear");
    await trial.expectRows("items", STAMPED, []);
    await trial.run("sync");
    await trial.expectRows(
      "items",
      STAMPED,
      [1, 2, 3].map((id) => [id, 1]),
    );
  },

  async "a Retain keeps what the source lost, generations and diff describe it, and --keep drops it"(trial) {
    const on = (...dates: number[]) => dates.map((id) => ({ id, at: day(id), amount: id / 10 }));
    const items = trial.stream("items", windowed(merging({ at: "timestamp", amount: "decimal" }, on(1, 3, 4, 5, 6))));
    await trial.run("sync");
    items.records = on(2, 3, 5, 6);
    await trial.run("refresh", { mode: "retain" });

    const [summary] = await trial.run<{ generations: GenerationSummary[] }[]>("generations", { sum: ["amount"] });
    deepStrictEqual(
      summary?.generations.map((each) => [
        each.generation,
        each.rows,
        each.cursorFrom,
        each.cursorTo,
        each.sums.amount,
      ]),
      [
        [0, 2, day(1), day(4), 0.5],
        [1, 4, day(2), day(6), 1.6],
      ],
    );
    const [diff] = await trial.run<Diff[]>("diff");
    deepStrictEqual(diff?.returned, { from: day(2), to: day(6) });
    deepStrictEqual(
      [diff?.forgotten, diff?.found, diff?.missing],
      [1, 2, 4].map((id) => ({ count: 1, keys: [{ id }] })),
    );

    items.records = on(5, 6);
    await rejects(trial.run("refresh", { mode: "retain", keep: 1 }), /only 2 of 6 rows would be left/);
    await trial.run("refresh", { allowShrink: true });
    await trial.expectRows(
      "items",
      STAMPED,
      [5, 6].map((id) => [id, 2]),
    );
  },

  async "the shrink guard counts the keys that stay, or one generation of an appending table"(trial) {
    const merged = trial.stream("merged", merging({}, withIds(1, 2, 3)));
    const appended = trial.stream("appended", appending({ id: "integer" }, withIds(1, 2, 3)));
    await trial.run("sync");
    await trial.run("refresh", { mode: "retain", streams: ["appended"] });
    [merged.records, appended.records] = [withIds(3, 4, 5), withIds(3)];
    await rejects(trial.run("refresh", { mode: "remove" }), /merged, appended: only 1 of 3 rows would be left/);
    await trial.expectRows("merged", ["id"], [[1], [2], [3]]);
    await trial.expectRows(
      "appended",
      STAMPED,
      [1, 2, 3].flatMap((id) => [
        [id, 0],
        [id, 1],
      ]),
    );
  },

  async "a backfill with --remove replaces its range and nothing else"(trial) {
    const fields = { id: "integer", region: "string", at: "timestamp", note: "string" } as const;
    const on = (note: string, ...dates: number[]) => dates.map((id) => ({ id, at: day(id), note }));
    const streams = [
      trial.stream("merged", windowed({ ...merging(fields, on("old", 1, 2, 3, 4, 6)), primaryKey: ["id", "region"] })),
      trial.stream("appended", windowed(appending(fields, on("old", 1, 2, 3, 4, 6)))),
    ];
    await trial.run("sync");
    for (const stream of streams) stream.records = on("new", 1, 2, 4, 5, 6);
    await trial.run("backfill", { since: day(2), until: day(6), remove: true });
    const expected = [1, 2, 4, 5, 6].map((id) => [id, id === 1 || id === 6 ? "old" : "new", 0]);
    for (const table of ["merged", "appended"])
      await trial.expectRows(table, ["id", "note", "_generation_id"], expected);

    for (const stream of streams) stream.records = on("newer", 2);
    await rejects(
      trial.run("backfill", { since: day(2), until: day(6), remove: true }),
      /merged, appended: only 1 of 3/,
    );
  },
};
