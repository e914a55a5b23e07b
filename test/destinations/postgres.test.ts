import { check, refresh, sync } from "connector";
import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { newSchemaName, onPostgres, postgresCluster } from "../support/destinations.js";
import { appending, merging, numbered, scriptedProject } from "./scripted-project.js";

async function connect(url = postgresCluster().url) {
  const client = new pg.Client(url);
  await client.connect();
  onTestFinished(() => client.end());
  return client;
}

/** A role with no privileges, and its URL. */
async function createRole(admin) {
  const name = newSchemaName();
  await admin.query(`CREATE ROLE ${name} LOGIN PASSWORD 'role-password'`);
  return { name, url: postgresCluster().url.replace(/\/\/.*@/, `//${name}:role-password@`) };
}

async function waitForBlockedSession(admin) {
  const blocked = "SELECT pid FROM pg_locks WHERE NOT granted";
  return vi.waitUntil(async () => (await admin.query(blocked)).rows[0]?.pid, { timeout: 30_000, interval: 10 });
}

onPostgres("a real server", (destination) => {
  test("a reader with only SELECT on a view sees the old or the new table through 20 refreshes", async () => {
    const target = destination.fresh();
    const { schema } = target.config;
    const BASE = 2000;
    const { options, items } = scriptedProject(target, { ...merging({}, numbered(BASE)), pageSize: BASE / 2 });
    await sync(options);
    const admin = await connect();
    const reader = await createRole(admin);
    await admin.query(`CREATE VIEW ${schema}.seen AS SELECT * FROM ${schema}.items;
      GRANT USAGE ON SCHEMA ${schema} TO ${reader.name}; GRANT SELECT ON ${schema}.seen TO ${reader.name}`);

    let isRefreshing = true;
    const read = async (isolation) => {
      const client = await connect(reader.url);
      const count = `SELECT count(*)::int AS n, min(_generation_id)::int AS low, max(_generation_id)::int AS high FROM ${schema}.seen`;
      const generations = new Set();
      while (isRefreshing) {
        // The snapshot is taken before the table is touched, which is when TRUNCATE would show it empty.
        await client.query(`BEGIN ISOLATION LEVEL ${isolation}; SELECT pg_sleep(0.002)`);
        const [{ n, low, high }] = (await client.query(count)).rows;
        await client.query("COMMIT");
        expect([n, high]).toEqual([BASE + low, low]);
        generations.add(low);
      }
      return generations.size;
    };
    const refreshAll = async () => {
      for (let generation = 1; generation <= 20; generation++) {
        items.records = numbered(BASE + generation);
        await refresh({ ...options, mode: "remove" });
      }
    };
    const [committed, repeatable] = await Promise.all([
      read("READ COMMITTED"),
      read("REPEATABLE READ"),
      refreshAll().finally(() => {
        isRefreshing = false;
      }),
    ]);
    expect(Math.min(committed, repeatable)).toBeGreaterThan(10);
  });

  test("two runs with separate state folders race on an appending stream, from an empty database", async () => {
    const admin = await connect();
    const role = await createRole(admin);
    // At this level a blocked compare-and-swap would be an error, not a conflict.
    await admin.query(`ALTER ROLE ${role.name} SET default_transaction_isolation = serializable;
      GRANT CREATE ON DATABASE postgres TO ${role.name}`);
    const target = { type: "postgres", config: { url: role.url, schema: newSchemaName() } };
    const items = { ...appending({ id: "integer" }, []), pageSize: 5 };
    const runs = [0, 1].map(() => scriptedProject(target, items, { retry: { attempts: 1 } }));

    let loaded = 0;
    for (let round = 1; round <= 6; round++) {
      items.records = numbered(round * 50);
      for (const { streams } of await Promise.all(runs.map(({ options }) => sync(options)))) loaded += streams[0].rows;
    }
    expect(await runs[0].ids()).toEqual(numbered(300));
    expect(loaded).toBe(300);
    expect(new Set(runs.flatMap(({ logs }) => logs))).toEqual(
      new Set(["another run committed to this table first; trying again"]),
    );
  });

  test("a connection that is cut in mid-commit is replaced, and each row arrives once", async () => {
    const target = destination.fresh();
    const { options, items, ids, logs } = scriptedProject(target, appending({ id: "integer" }, numbered(2)));
    await sync(options);
    const admin = await connect();
    await admin.query(`BEGIN; LOCK ${target.config.schema}.items IN SHARE MODE`);
    items.records = numbered(4);
    const running = sync(options);
    await admin.query("SELECT pg_terminate_backend($1)", [await waitForBlockedSession(admin)]);
    await admin.query("COMMIT");
    await running;
    expect(logs).toEqual([expect.stringMatching(/terminating connection.*trying again/)]);
    expect(await ids()).toEqual(numbered(4));
  });

  test("a small merge into a large table goes through the index, null keys or not", async () => {
    const target = destination.fresh();
    const table = `${target.config.schema}.items`;
    const script = { ...merging({ region: "string" }, numbered(30_000)), primaryKey: ["region", "id"] };
    const { options, items } = scriptedProject(target, script);
    await sync(options);
    // The first merge into a table with rows builds the index.
    items.records.push({ id: -1 });
    await sync(options);
    const admin = await connect();
    await admin.query(`ANALYZE ${table}`);
    const statistics = async () =>
      (await admin.query("SELECT * FROM pg_stat_user_tables WHERE relid = $1::regclass", [table])).rows[0];
    const settled = (inserts) =>
      vi.waitUntil(() => statistics().then((row) => Number(row.n_tup_ins) === inserts && row), { timeout: 30_000 });
    const before = await settled(30_001);
    items.records.push({ id: 7, note: "changed" }, { id: 7, region: "north" });
    await sync(options);
    const after = await settled(30_002);
    expect(after).toMatchObject({ n_tup_upd: "1", n_tup_del: "0" });
    // Each look at whether the table has been emptied reads one row.
    expect(after.seq_tup_read - before.seq_tup_read).toBeLessThan(5);
  });

  test("a user's unique index and generated column survive merges and a swap", async () => {
    const { project, options, items } = scriptedProject(destination.fresh(), merging({}, numbered(2)));
    await sync(options);
    await destination.execute(
      project,
      "ALTER TABLE items ADD PRIMARY KEY (id), ADD twice bigint GENERATED ALWAYS AS (id * 2) STORED",
    );
    items.records.push({ id: 1 }, { id: 2 });
    await sync(options);
    await refresh({ ...options, mode: "remove" });
    expect((await project.rows("select twice from items order by id")).flat()).toEqual([0, 2, 4]);
  });

  test("check names each missing privilege, and with those granted a sync works in an oddly named schema", async () => {
    const admin = await connect();
    const { name, url } = await createRole(admin);
    const schema = `It's "odd" \\ ${name}`;
    const quoted = admin.escapeIdentifier(schema);
    const { options, ids } = scriptedProject({ type: "postgres", config: { url, schema } }, merging({}, numbered(2)));
    await expect(check(options)).rejects.toThrow(`may not create it. Run: CREATE SCHEMA ${quoted}`);
    await admin.query(`CREATE SCHEMA ${quoted}`);
    for (const privilege of ["USAGE", "CREATE"]) {
      const grant = `GRANT ${privilege} ON SCHEMA ${quoted} TO ${name}`;
      await expect(check(options)).rejects.toMatchObject({ kind: "config", message: expect.stringContaining(grant) });
      await admin.query(grant);
    }
    await check(options);
    await sync(options);
    expect(await ids()).toEqual(numbered(2));
  });

  test.each([
    [(url) => url.replace(/:[^:]*@/, ":wrong-password@"), /password authentication failed/],
    [(url) => `${url}_missing`, /database "postgres_missing" does not exist/],
    [(url) => url.replace("postgres://", "mysql://"), /expected postgres:\/\/USER/],
  ])("a wrong url is a configuration error that hides the password: %#", async (spoil, reason) => {
    const url = spoil(postgresCluster().url);
    const { options } = scriptedProject({ type: "postgres", config: { url } }, merging({}, []));
    const error = await sync(options).catch((thrown) => thrown);
    expect(error).toMatchObject({ kind: "config", message: expect.stringMatching(reason) });
    expect(error.stack).not.toContain(new URL(url).password);
  });
});
