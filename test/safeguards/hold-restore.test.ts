import { readFileSync } from "node:fs";
import { join } from "node:path";
import { backfill, diff, refresh, rename, restore, status, sync } from "connector";
import { expect, test } from "vitest";
import { onEachDestination } from "../support/destinations.js";
import { createJsonProject, day, times } from "../support/json-project.js";

const USERS = {
  fields: { id: "integer", at: "timestamp", plan: "string", email: "string" },
  key: ["id"],
  cursor: "at",
};
const user = (id, more = {}) => ({ id, at: day(id), plan: "free", email: `user${id}@example.com`, ...more });
const users = (...ids) => ids.map((id) => user(id));
const hourAgo = () => new Date(Date.now() - 3_600_000).toISOString();

onEachDestination("holding and restoring", (destination) => {
  async function loaded(records, settings = {}, stream = {}, connection = {}) {
    const project = createJsonProject({ ...USERS, ...stream, records }, settings, {
      destination: destination.fresh(),
      ...connection,
    });
    await sync({ config: project.config, asOf: day(100) });
    const stamped = () => project.rows("select id, _generation_id from items order by 1, 2");
    const waitingTables = () =>
      project.value(
        "select count(*) from information_schema.tables where table_schema = current_schema() and lower(table_name) like '%old%'",
      );
    return { ...project, stamped, waitingTables };
  }

  test("a held refresh is shown, lets syncs go on, and is published with no second read of history", async () => {
    const project = await loaded(users(1, 2, 3));
    const records = [user(2), user(3, { plan: "team" }), user(4)];
    project.serve(records);
    const [{ heldIn }] = (await project.ok("refresh", "--remove", "--hold")).streams;
    expect(await project.rows(`select id from ${heldIn} order by 1`)).toEqual([[2], [3], [4]]);
    expect((await project.run("status")).stdout).toContain(`in the table ${heldIn}`);
    await project.ok("report", "--out", "report.html");
    expect(readFileSync(join(project.directory, "report.html"), "utf8")).toContain(heldIn);
    await project.refuses(2, /Finish it with `connector refresh --publish`/, "refresh", "--remove");
    await project.ok("refresh");

    // Were history read again, this change would arrive.
    project.serve([
      user(2, { plan: "unseen" }),
      ...records.slice(1),
      user(5, { at: new Date(Date.now() - 45 * 60_000).toISOString() }),
    ]);
    await project.ok("sync");
    expect(await project.stamped()).toEqual([1, 2, 3, 5].map((id) => [id, 0]));
    expect((await project.run("diff")).stdout).toMatch(
      /added: 1\n.*\n +4 .*\n.*removed: 1\n.*\n +1 .*\n.*changed: 1\n.*\n +plan +1\n\n.*\n +3 +plan +free +team\n +Left out: 1 row/,
    );
    expect((await project.ok("refresh", "--publish")).streams).toMatchObject([{ removed: 1, generation: 1 }]);
    expect(await project.rows("select id, plan from items order by 1")).toEqual([
      [2, "free"],
      [3, "team"],
      [4, "free"],
      [5, "free"],
    ]);
    await project.refuses(2, /No refresh is held/, "refresh", "--publish");
  });

  test.for([
    ["refresh --remove", {}],
    ["refresh --retain --keep 1", {}],
    ["backfill --since 2026-01-01 --remove", {}],
    ["sync", { load_strategy: "full_refresh", max_shrink: 0.5 }],
  ])("what the guard stops of %s can be looked at, and published", async ([command, settings]) => {
    const project = await loaded(users(1, 2, 3), settings);
    project.serve(users(3));
    expect((await project.run(...command.split(" "))).code).toBe(3);
    expect(await diff({ config: project.config })).toMatchObject([
      { held: false, added: { count: 0 }, changed: { count: 0 }, removed: { count: 2, examples: users(1, 2) } },
    ]);
    await refresh({ config: project.config, publish: true, allowShrink: true });
    expect(await project.rows("select id from items")).toEqual([[3]]);
    await restore({ config: project.config });
    expect(await project.value("select count(*) from items")).toBe(command === "sync" ? 1 : 3);
  });

  test("restore only adds, goes no further the second time, and follows a rename", async () => {
    const project = await loaded(times(6, user));
    const { config } = project;
    for (const left of [users(2, 3, 4, 5, 6), users(4, 5, 6), users(4, 5, 6)]) {
      project.serve(left);
      await refresh({ config, mode: "remove" });
    }
    project.serve([user(3, { at: hourAgo(), plan: "back" })]);
    await sync({ config, overlap: "2h" });
    project.set({ target_table: "people" });
    await rename({ config, fromTable: "items" });
    const people = () => project.rows("select id, _generation_id, plan from people where id < 4 order by 1");
    expect((await project.run("restore")).stdout).toMatch(/restored 1 row .*\n.*--all/);
    expect((await project.ok("restore")).streams).toEqual([]);
    expect(await people()).toEqual([
      [2, 1, "free"],
      [3, 3, "back"],
    ]);
    await project.ok("restore", "--all");
    expect(await people()).toEqual([
      [1, 0, "free"],
      [2, 1, "free"],
      [3, 3, "back"],
    ]);
    expect(await project.waitingTables()).toBe(0);
  });

  test("an appending table gets back its earlier copy, and of a backfill only what vanished", async () => {
    const project = await loaded(users(1, 2, 3), { deduplication: { strategy: "none" } });
    const { config } = project;
    project.serve([user(2), user(3, { plan: "team" })]);
    await backfill({ config, since: "2026-01-01", remove: true });
    await restore({ config });
    expect(await project.stamped()).toEqual([
      [1, 0],
      [2, 0],
      [3, 0],
    ]);
    await refresh({ config, mode: "remove" });
    await restore({ config });
    expect(await project.stamped()).toEqual([
      [1, 0],
      [2, 0],
      [2, 1],
      [3, 0],
      [3, 1],
    ]);
  });

  test("after a change of key, rows come back under the new one, or stay apart if they lack it", async () => {
    const project = await loaded([user(1), user(1, { at: day(2), plan: "team" }), user(3), user(4)], {
      deduplication: { strategy: "none" },
    });
    const { config } = project;
    project.serve(users(3, 4));
    project.set({ deduplication: { unique_columns: ["id"] } });
    await refresh({ config, mode: "remove" });
    await restore({ config });
    expect(await project.rows("select id, plan from items order by 1")).toEqual([
      [1, "team"],
      [3, "free"],
      [4, "free"],
    ]);
    project.set({ deduplication: { strategy: "record_hash" } });
    await refresh({ config, mode: "remove" });
    await project.refuses(3, /lack the table's present key. Read them from _connector_/, "restore");
  });

  test.for([
    ["has expired", { keep_removed: "1ms" }, ["sync"]],
    ["is to be hashed", { hash_columns: ["email"] }, ["refresh", "--remove"]],
    ["is cleared", {}, ["clear", "--yes"]],
  ])("nothing waits once it %s", async ([, settings, command]) => {
    const project = await loaded(users(1, 2, 3, 4), {}, {}, { hash_salt: "pepper" });
    project.serve(users(2, 3, 4));
    await refresh({ config: project.config, mode: "remove" });
    expect((await status({ config: project.config })).streams[0].restorable).toMatchObject([
      { command: "refresh --remove" },
    ]);
    expect(await project.waitingTables()).toBe(1);
    project.serve(users(3, 4));
    project.set(settings);
    await project.ok(...command);
    expect([await project.waitingTables(), (await restore({ config: project.config })).streams]).toEqual([0, []]);
  });

  test("a hold that must be read again is not published unseen", async () => {
    const project = await loaded(users(1, 2, 3, 4));
    const { config } = project;
    await refresh({ config, mode: "remove", hold: true });
    project.serve(users(2, 3, 4), { fields: { ...USERS.fields, more: "string" } });
    await project.refuses(3, /has to be read again/, "refresh", "--publish");
    await refresh({ config, mode: "remove", hold: true });
    expect(await diff({ config })).toMatchObject([{ removed: { count: 1 }, readsAgain: false }]);
    expect((await refresh({ config, publish: true })).streams).toMatchObject([{ removed: 1 }]);
  });

  test("an appended row comes back although its key has others outside the range", async () => {
    const project = await loaded([user(1), user(2), user(3), user(2, { at: day(20) })], {
      deduplication: { strategy: "none" },
    });
    const { config } = project;
    project.serve([user(1), user(3), user(2, { at: day(20) })]);
    await backfill({ config, since: "2026-01-01", until: "2026-01-10", remove: true });
    expect((await restore({ config })).streams).toMatchObject([{ restored: 1 }]);
    await refresh({ config, mode: "retain" });
    expect((await refresh({ config, mode: "remove" })).streams).toMatchObject([{ removed: 4 }]);
  });

  test("what waited before a change of key comes back under the new one, also without a value for it", async () => {
    const project = await loaded([user(1, { email: null }), user(2, { email: null }), ...users(3, 4, 5, 6)]);
    const { config } = project;
    project.serve(users(4, 5, 6));
    await refresh({ config, mode: "remove" });
    project.set({ deduplication: { unique_columns: ["email"] } });
    await refresh({ config, mode: "remove" });
    await restore({ config, all: true });
    expect(await project.rows("select id from items order by 1")).toEqual(times(6, (id) => [id]));
  });

  test("a delete that a Remove reads is counted once", async () => {
    const stream = { fields: { ...USERS.fields, gone: "boolean" }, deleteMarker: "gone" };
    const project = await loaded(users(1, 2, 3), {}, stream);
    const { config } = project;
    await refresh({ config, mode: "remove", hold: true });
    project.serve([...users(2, 3), { id: 1, at: new Date(Date.now() - 60_000).toISOString(), gone: true }]);
    expect((await refresh({ config, publish: true })).streams).toMatchObject([{ removed: 1 }]);
    expect((await restore({ config })).streams).toMatchObject([{ restored: 0 }]);
  });

  test("no example shows a value that the held refresh protects", async () => {
    const project = await loaded(users(1, 2, 3), {}, {}, { hash_salt: "pepper" });
    project.serve(users(2, 3));
    project.set({ hash_columns: ["email"] });
    await refresh({ config: project.config, mode: "remove", hold: true });
    const shown = await project.ok("diff");
    expect(shown).toMatchObject([{ removed: { count: 1 }, changed: { columns: { email: 2 } } }]);
    expect(JSON.stringify(shown)).not.toContain("@example.com");
  });

  test("marks outlast a deleted setting and a new hash, and end only with a Remove", async () => {
    const project = await loaded(users(1, 2, 3), {}, {}, { hash_salt: "pepper" });
    const { config } = project;
    const marked = () => project.rows("select id, email from items where _deleted_at is not null");
    project.serve(users(2, 3));
    project.set({ deletes: "mark" });
    await project.ok("backfill", "--since", "2026-01-01", "--remove");
    expect(await marked()).toEqual([[1, "user1@example.com"]]);
    project.set({ hash_columns: ["email"] });
    await refresh({ config, mode: "remove" });
    expect(await marked()).toEqual([[1, null]]);
    project.set({ deletes: "remove" });
    await project.refuses(2, /keeps deleted keys as marked rows/, "sync");
    await refresh({ config, mode: "remove" });
    await restore({ config });
    expect(await project.rows("select id from items order by 1")).toEqual([[2], [3]]);
  });

  test("a full refresh marks the keys that vanish, and its sync takes the place of a hold", async () => {
    const project = await loaded(users(1, 2, 3), { load_strategy: "full_refresh", deletes: "mark" });
    project.serve(users(2, 3));
    await refresh({ config: project.config, mode: "remove", hold: true });
    await project.says(/takes the place of the held refresh/, "sync");
    const marks = () => project.rows("select id, _deleted_at, _loaded_at from items where _deleted_at is not null");
    const [[id, deletedAt, loadedAt]] = await marks();
    expect([id, deletedAt]).toEqual([1, loadedAt]);
    expect((await sync({ config: project.config })).streams).toMatchObject([{ removed: 0 }]);
    expect(await marks()).toEqual([[id, deletedAt, loadedAt]]);
  });
});

test.for([
  [{ deduplication: { strategy: "none" } }, /has no key to mark/],
  [{ load_strategy: "historical" }, /is historical/],
])("deletes: mark is refused with %j", ([settings, reason]) =>
  createJsonProject(USERS, { ...settings, deletes: "mark" }).refuses(2, reason, "sync"),
);
