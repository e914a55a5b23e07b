import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ExactNumber, parseJson } from "connector/contracts";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { newSchemaName, onPostgres, postgresCluster } from "../support/destinations.js";
import { createJsonProject, JSON_SOURCE, times } from "../support/json-project.js";
import { hasPostgres } from "../support/peers.js";
import { type PostgresCluster, startPostgres } from "../support/postgres.js";
import { createProject } from "../support/project.js";

const INCREMENTAL = { load_strategy: "incremental" };

async function asAdmin(url: string, ...statements: string[]) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    for (const sql of statements) await client.query(sql);
  } finally {
    await client.end();
  }
}

/** A database of its own, and a role that may create a schema in it. */
async function newDatabase(encoding = "UTF8") {
  const [name, { url }] = [newSchemaName(), postgresCluster()];
  await asAdmin(
    url,
    `CREATE ROLE ${name} LOGIN PASSWORD 'role-password'`,
    `CREATE DATABASE ${name} OWNER ${name} ENCODING '${encoding}' TEMPLATE template0`,
  );
  const adminUrl = url.replace(/postgres$/, name);
  const config = { url: adminUrl.replace(/\/\/.*@/, `//${name}:role-password@`), schema: "social" };
  return {
    role: name,
    destination: { type: "postgres", config },
    execute: (...statements: string[]) => asAdmin(adminUrl, ...statements),
  };
}

/** Each row's values by field: those in `_meta` over those in the columns, which are named as the fields are. */
async function recovered(project, table = "items") {
  const rows = await project.rows(`select to_json(t) from ${table} t order by id`);
  return rows.map(([row]) => {
    const stored = Object.entries(row).filter(([name, value]) => !name.startsWith("_") && value !== null);
    const originals = (row._meta?.changes ?? []).map((change) => [
      change.field,
      change.original ?? parseJson(change.original_json),
    ]);
    return Object.fromEntries([...stored, ...originals]);
  });
}

const asTexts = (record: object) =>
  Object.fromEntries(
    Object.entries(record).map(([name, value]) => [
      name,
      typeof value === "object" ? JSON.stringify(value) : `${value}`,
    ]),
  );
const columns = <Value>(count: number, make: (number: number) => Value, prefix = "c") =>
  Object.fromEntries(times(count, (number) => [`${prefix}${number}`, make(number)]));
const noise = (seed: number, length: number) =>
  createHash("shake256", { outputLength: length }).update(`${seed}`).digest("base64url").slice(0, length);
const flaggedIds = async (project, table = "items") =>
  (await project.rows(`select id from ${table} where _meta is not null order by id`)).flat();

onPostgres("a row that is wider than a page", (destination) => {
  const wideProject = (fields: object, records: object[], settings: object = INCREMENTAL) =>
    createJsonProject({ fields: { ...fields, id: "integer" }, key: ["id"], records }, settings, {
      destination: destination.fresh(),
    });

  test.for([
    ["short strings", 500, () => "string", (number) => noise(number, 20)],
    ["long strings", 1499, () => "string", (number) => noise(number, 300)],
    ["strings that compress", 500, () => "string", (number) => "abcdefghij".repeat(4) + number],
    ["strings outside ASCII", 500, () => "string", (number) => `日本語'"${number}`.padEnd(12, "é")],
    ["integers", 1499, () => "integer", (number) => number],
    ["decimals", 1499, () => "decimal", (number) => number + 0.03125],
    ["JSON values", 1499, () => "json", (number) => [number]],
    ["padded values", 1499, (number) => (number % 2 ? "boolean" : "number"), (number) => number % 2 > 0 || number],
  ])("keeps all of its %s, through a merge and a swap", async ([, count, type, value]) => {
    const records = [
      { ...columns(count, value), id: 1 },
      { [`c${count}`]: value(count), id: 2 },
    ];
    const project = wideProject(columns(count, type), records);
    await project.ok("sync");
    records.push({ ...records[0], c1: value(3) });
    project.serve(records);
    const expected = [records[2], records[1]].map(asTexts);
    for (const command of [["sync"], ["refresh", "--remove"]]) {
      await project.ok(...command);
      expect((await recovered(project)).map(asTexts)).toEqual(expected);
      expect(await flaggedIds(project)).toEqual([1]);
    }
  });

  test.for([
    ["900 integers", 900, "integer", (number) => number],
    ["1,499 short codes", 1499, "string", () => "abcd"],
    ["400 long strings", 400, "string", (number) => noise(number, 36)],
  ])("is not what %s make", async ([, count, type, value]) => {
    const project = wideProject(
      columns(count, () => type),
      [{ ...columns(count, value), id: 1 }],
    );
    await project.ok("sync");
    expect(await project.rows(`select _meta, c${count} from items`)).toEqual([[null, value(count)]]);
  });

  test("fits whatever its mix of types and lengths, and the order of its table's columns", async () => {
    const makers = {
      string: (size) => (size % 3 ? noise(size, size) : "abcdefghijkl".slice(0, 1 + (size % 12)).repeat(size)),
      boolean: () => true,
      date: () => "2026-01-01",
      integer: (size) => size,
      decimal: (size) => `${"9".repeat(1 + (size % 29))}.${"9".repeat(1 + (size % 9))}`,
      json: (size) => [noise(size, size)],
    };
    const types = Object.keys(makers);
    const draw = (seed: number, below: number) => noise(seed, 1).charCodeAt(0) % below;
    const fields = Object.entries(columns(1499, (number) => types[draw(number, types.length)]));
    // Each row has another subset of the types, and most have one size throughout.
    const records = times(2 ** types.length - 1, (id) => {
      const filled = fields.filter(([, type]) => id & (1 << types.indexOf(type)));
      const values = filled.map(([name, type], at) => [name, makers[type](id % 4 ? id % 40 : draw(id + at, 40))]);
      return { ...Object.fromEntries(values), id };
    });
    const project = wideProject(Object.fromEntries(fields), []);
    await project.ok("sync");
    const sorted = fields.toSorted(([, a], [, b]) => a.localeCompare(b));
    project.serve(records, { fields: { ...Object.fromEntries(sorted), id: "integer" } });
    await project.ok("sync");
    const names = (record: object) => Object.keys(record).sort();
    expect((await recovered(project)).map(names)).toEqual(records.map(names));
    expect((await flaggedIds(project)).length).toBeGreaterThan(20);
  });

  test("keeps the field that orders its versions in its column", async () => {
    const version = (rank: number) => ({ ...columns(600, (number) => noise(number + rank, 20)), rank, id: 1 });
    const project = wideProject({ ...columns(600, () => "string"), rank: "integer" }, [version(2), version(1)], {
      ...INCREMENTAL,
      deduplication: { order_by: "rank desc" },
    });
    await project.ok("sync");
    expect(await project.rows("select id, rank from items")).toEqual([[1, 2]]);
    expect(await recovered(project)).toEqual([version(2)]);
  });

  test("has versions in a historical table", async () => {
    const version = (seed: number) => ({ ...columns(600, () => "x".repeat(23)), c600: `${seed}`, id: 1 });
    const project = wideProject(
      columns(600, () => "string"),
      [version(1)],
      { load_strategy: "historical" },
    );
    await project.ok("sync");
    project.serve([version(2)]);
    await project.ok("sync");
    expect((await recovered(project)).map(({ c600 }) => c600).sort()).toEqual(["1", "2"]);
  });

  test("leaves room for the columns that are no longer loaded", async () => {
    const [old, wide] = [columns(100, (number) => noise(number, 23), "old"), columns(500, () => "x".repeat(23))];
    const project = wideProject(
      columns(100, () => "string", "old"),
      [{ ...old, id: 1 }],
    );
    await project.ok("sync");
    project.serve([{ ...wide, id: 1 }], { fields: { id: "integer", ...columns(500, () => "string") } });
    await project.ok("sync");
    expect(await recovered(project)).toEqual([{ ...old, ...wide, id: 1 }]);
  });

  test("keeps values that together are larger than one may be", async () => {
    const project = wideProject(
      columns(1000, () => "string"),
      [{ ...columns(1000, () => "x".repeat(30_000)), id: 1 }],
    );
    await project.ok("sync");
    expect(await project.value("select length(_meta -> 'changes' -> -1 ->> 'original') from items")).toBe(30_000);
  });

  test("may be a plain line of a file", async () => {
    const record = { id: "1", ...columns(500, (number) => `v${noise(number, 20)}`) };
    const project = fileProject(
      destination.fresh(),
      "csv",
      times(100, () => record),
    );
    await project.ok("sync");
    expect(await recovered(project)).toEqual(times(100, () => record));
  });
});

function fileProject(destination: object, format: "csv" | "jsonl", records: object[]) {
  const project = createProject({
    source: { type: "file", config: { files: { items: { path: `items.${format}` } } } },
    destination,
  });
  const lines =
    format === "csv"
      ? [Object.keys(records[0]), ...records.map(Object.values)].map((cells) => cells.join())
      : records.map((record) => JSON.stringify(record));
  project.write(`items.${format}`, `${lines.join("\n")}\n`);
  return project;
}

onPostgres("a number inside JSON", (destination) => {
  test("is stored as a string, and flagged, only past what jsonb holds", async () => {
    const inside = ["1e131071", "-9.9e131071", "1e-16383", `0.${"1".repeat(16_383)}`, "7".repeat(131_072)];
    const outside = ["1e200000", "-10E+131071", "1e-16384", "1.0e-16383", "1e99999999999999999999"];
    outside.push(`0.${"1".repeat(16_384)}`, "7".repeat(131_073), `9007199254740993.${"0".repeat(16_384)}`);
    const records = [...inside, ...outside].map((text, id) => {
      const number = new ExactNumber(text);
      return { id, body: { number, text: "1e200000" }, undeclared: number };
    });
    const project = createJsonProject({ fields: { id: "integer", body: "json" }, key: ["id"], records }, INCREMENTAL, {
      destination: destination.fresh(),
    });
    await project.ok("sync");
    const kinds = "jsonb_typeof(body -> 'number'), jsonb_typeof(_extra -> 'undeclared')";
    expect(
      await project.rows(`select ${kinds}, _meta -> 'changes' -> 0 ->> 'original' from items order by id`),
    ).toEqual([
      ...inside.map(() => ["number", "number", null]),
      ...outside.map((text) => ["string", "string", `{"number":${text},"text":"1e200000"}`]),
    ]);
  });
});

onPostgres("a database that is not UTF-8", () => {
  test.for([
    ["LATIN1", "é ÿ", "€ 😀", "? ?"],
    ["WIN1252", "é €", "\u0081 😀", "? ?"],
    ["EUC_JP", "日本", "한 😀", "? ?"],
    ["SQL_ASCII", "é 😀", "a\0", "a\ufffd"],
  ])("%s stores what it can, and keeps the rest in _meta", async ([encoding, storable, foreign, replaced]) => {
    const { destination } = await newDatabase(encoding);
    const records = [storable, foreign, "😀\0\ud800"].map((text, id) => ({ id, text, body: { [text]: [text] } }));
    const fields = { id: "integer", text: "string", body: "json" };
    const project = createJsonProject({ fields, key: ["id"], records }, INCREMENTAL, { destination });
    await project.ok("sync");
    const parsed = ({ body, ...rest }) => ({ ...rest, body: typeof body === "string" ? JSON.parse(body) : body });
    expect((await recovered(project)).map(parsed)).toEqual(records);
    expect(await flaggedIds(project)).toEqual([1, 2]);
    expect(await project.rows("select text, body from items where id = 1")).toEqual([
      [replaced, { [replaced]: [replaced] }],
    ]);
  });

  test("keys that differ only in what it lacks stay apart", async () => {
    const { destination } = await newDatabase("LATIN1");
    const version = (count: number) => ["a😀", "a😁", "a?"].map((id) => ({ id, count }));
    const stream = { fields: { id: "string", count: "integer" }, key: ["id"], records: version(1) };
    const project = createJsonProject(stream, INCREMENTAL, { destination });
    await project.ok("sync");
    project.serve(version(2));
    await project.ok("sync");
    expect(new Set(await recovered(project))).toEqual(new Set(version(2)));
  });

  test("fields, and a state, may have any name", async () => {
    const { destination } = await newDatabase("LATIN1");
    const fields = { 番号: "integer", 名前: "integer", größe: "integer" };
    const records = [{ 番号: 1, 名前: "😀", größe: 3, 他: "😁" }];
    const source = { type: JSON_SOURCE, config: { account: "店" } };
    const project = createJsonProject({ fields, key: ["番号"], records }, INCREMENTAL, { source, destination });
    await project.ok("sync");
    project.serve([...records, { 番号: 2, 名前: 4 }]);
    await project.ok("sync");
    const rows = await project.rows("select * from items order by 1");
    expect(rows.map((row) => row.slice(0, 3))).toEqual([
      [1, null, 3],
      [2, 4, null],
    ]);
    const [name, extra] = (await project.value("select _meta from items where größe = 3")).changes;
    expect([name.field_json, name.original_json, extra.original_json].map((text) => JSON.parse(text))).toEqual([
      "名前",
      "😀",
      { 他: "😁" },
    ]);
  });

  test.for(["csv", "jsonl"])("a plain line of %s obeys it too", async (format) => {
    const records = times(200, (number) => ({ id: `n${1000 + number}`, text: number === 150 ? "😀" : "é" }));
    const project = fileProject((await newDatabase("LATIN1")).destination, format, records);
    await project.ok("sync");
    expect(await recovered(project)).toEqual(records);
    expect(await flaggedIds(project)).toEqual(["n1150"]);
  });

  test("check refuses a table name that it cannot spell", async () => {
    const { destination } = await newDatabase("LATIN1");
    const project = createJsonProject({ fields: { id: "integer" } }, { target_table: "売上" }, { destination });
    for (const command of ["check", "sync"])
      expect(await project.run(command)).toMatchObject({ code: 2, stderr: expect.stringContaining("target_table") });
  });
});

const counted = (count: number) => [1, 2].map((id) => ({ id, count }));
const countedProject = (destination: object, settings: object = INCREMENTAL) =>
  createJsonProject({ fields: { id: "integer", count: "integer" }, key: ["id"], records: counted(1) }, settings, {
    destination,
    commit: { rows: 1 },
  });

onPostgres("a publication of all tables", () => {
  const PUBLISH = "CREATE PUBLICATION everything FOR ALL TABLES";

  test.for(["before", "after"])("that is made %s the table stops no command", async (when) => {
    const { destination, execute } = await newDatabase();
    const project = countedProject(destination);
    if (when === "before") await execute(PUBLISH);
    await project.ok("sync");
    if (when === "after") await execute(PUBLISH);
    await project.ok("check");
    // More than a page, so that a refresh merges into its temp table too.
    project.serve(times(12, counted).flat());
    for (const command of [["sync"], ["refresh", "--remove"]]) {
      await project.ok(...command);
      expect(await recovered(project)).toEqual(counted(12));
    }
    await project.ok("clear", "--yes");
  });

  test("leaves a user's primary key as the replica identity", async () => {
    const { destination, execute } = await newDatabase();
    const project = countedProject(destination);
    await project.ok("sync");
    await execute(PUBLISH, "ALTER TABLE social.items ADD PRIMARY KEY (id)");
    await project.ok("refresh", "--remove");
    expect(await project.value("select relreplident from pg_class where relname = 'items'")).toBe("d");
  });

  test("makes check and sync name the statement for a table of another role's", async () => {
    const { role, destination, execute } = await newDatabase();
    const project = countedProject(destination);
    await project.ok("sync");
    await execute("ALTER TABLE social.items OWNER TO postgres", `GRANT ALL ON social.items TO ${role}`);
    await project.ok("check");
    await execute(PUBLISH);
    project.serve(counted(2));
    const remedy = "ALTER TABLE social.items REPLICA IDENTITY FULL";
    for (const command of ["check", "sync"]) {
      const { code, stdout, stderr } = await project.run(command);
      expect([code, stdout + stderr]).toEqual([2, expect.stringContaining(`Run: ${remedy}`)]);
    }
    await execute(remedy);
    await project.ok("check");
    await project.ok("sync");
    expect(await recovered(project)).toEqual(counted(2));
  });
});

onPostgres("a role's own settings", () => {
  test("neither stop nor alter a load, and its time limit still holds for a query", async () => {
    const { role, destination, execute } = await newDatabase();
    const project = countedProject(destination);
    await project.ok("sync");
    const settings = {
      statement_timeout: "200ms",
      quote_all_identifiers: "on",
      standard_conforming_strings: "off",
      synchronous_commit: "off",
      client_encoding: "LATIN1",
      search_path: "nowhere",
    };
    await execute(
      ...Object.entries(settings).map(([name, value]) => `ALTER ROLE ${role} SET ${name} = '${value}'`),
      `CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        ASSERT current_setting('synchronous_commit') <> 'off'; PERFORM pg_sleep(0.4); RETURN NULL; END $$`,
      "CREATE TRIGGER slow AFTER INSERT OR UPDATE ON social.items EXECUTE FUNCTION slow()",
    );
    project.serve(counted(2));
    await project.ok("sync");
    expect((await project.run("sql", "select pg_sleep(5)")).stderr).toContain("statement timeout");
    await execute(`ALTER ROLE ${role} RESET statement_timeout`);
    expect(await recovered(project)).toEqual(counted(2));
  });
});

describe.skipIf(!hasPostgres("TLS"))("a server that takes only TLS, with a private certificate", () => {
  let cluster: PostgresCluster;
  let folder: string;
  const path = (name: string) => join(folder, name);

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "connector-tls-"));
    const issue = (name: string, ...more: string[]) => {
      const request = `req -x509 -newkey rsa:2048 -nodes -days 2 -keyout ${name}.key -out ${name}.crt -subj /CN=${name}`;
      execFileSync("openssl", [...request.split(" "), ...more], { cwd: folder, stdio: "pipe" });
    };
    issue("authority");
    issue("stranger");
    issue("server", "-CA", "authority.crt", "-CAkey", "authority.key", "-addext", "subjectAltName=IP:127.0.0.1");
    cluster = await startPostgres({
      "server.crt": readFileSync(path("server.crt"), "utf8"),
      "server.key": readFileSync(path("server.key"), "utf8"),
      "postgresql.auto.conf": "ssl = on",
      "pg_hba.conf": "hostssl all all 127.0.0.1/32 scram-sha-256",
    });
  });
  afterAll(async () => {
    await cluster?.stop();
    rmSync(folder, { recursive: true, force: true });
  });

  /** Paths in the query and the variables start in the folder of certificates. */
  function projectAt(query: string, variables: Record<string, string> = {}) {
    const located = (text: string) => text.replace(/\w+\.crt/, path);
    const config = { url: cluster.url + located(query), schema: newSchemaName() };
    const project = countedProject({ type: "postgres", config });
    for (const [name, value] of Object.entries(variables)) project.env[name] = located(value);
    return project;
  }

  test.for([
    ["", "sslrootcert=FILE"],
    ["?sslmode=prefer", "sslrootcert=FILE"],
    ["?sslmode=require", "sslrootcert=FILE"],
    ["?sslmode=verify-ca&sslrootcert=stranger.crt", "sslrootcert=FILE"],
    ["?sslrootcert=system", "sslrootcert=FILE"],
    ["?sslrootcert=authority.crt&host=localhost", "sslmode=verify-ca"],
    ["?sslrootcert=missing.crt", "the file that sslrootcert names"],
    ["?sslmode=required", "must be one of"],
    ["?sslmode=disable", "no encryption"],
  ])("is not reached with %j, and the one message says %j", async ([query, remedy]) => {
    const { code, stderr } = await projectAt(query).run("check");
    expect([code, stderr.trim().split("\n")]).toEqual([2, [expect.stringContaining(remedy)]]);
  });

  test.for([
    ["?sslrootcert=authority.crt", {}],
    ["?sslmode=require&application_name=a%20b&sslrootcert=authority.crt", {}],
    ["?sslmode=verify-ca&sslrootcert=authority.crt&host=localhost", {}],
    ["?sslrootcert=system", { SSL_CERT_FILE: "authority.crt" }],
    ["", { PGSSLROOTCERT: "authority.crt" }],
    ["?sslmode=no-verify", {}],
  ])("is loaded with %j and %j", async ([query, variables]) => {
    const { code, stdout, stderr } = await projectAt(query, variables).run("sync", "--json");
    expect([code, stderr]).toEqual([0, expect.not.stringMatching(/warning/i)]);
    expect(JSON.parse(stdout).streams[0].rows).toBe(2);
  });
});

describe.skipIf(!hasPostgres("streams that share one state"))("streams that share one state", () => {
  const STREAMS = 60;
  // A twentieth of the default table of locks, for a little more than a twentieth of 1,000 streams.
  const FEW_LOCKS = [
    "max_locks_per_transaction = 32",
    "max_connections = 10",
    "autovacuum_max_workers = 1",
    "max_worker_processes = 0",
    "max_wal_senders = 0",
  ].join("\n");

  test("commit together without running out of locks", async () => {
    const cluster = await startPostgres({ "postgresql.auto.conf": FEW_LOCKS });
    onTestFinished(() => cluster.stop());
    const project = createProject({
      source: { type: "singer", command: ["sh", "tap.sh"] },
      destination: { type: "postgres", config: { url: cluster.url } },
      retry: { attempts: 1 },
    });
    project.write("tap.sh", 'case "$*" in *--discover*) cat catalog.json ;; *) cat messages.jsonl ;; esac');
    // No two have the same columns.
    const streams = times(STREAMS, (number) => {
      const type = number % 2 ? "string" : "integer";
      const properties = {
        id: { type: "integer" },
        [`c${number}`]: { type },
        ...columns(number % 5, () => ({ type }), "d"),
      };
      const metadata = [{ breadcrumb: [], metadata: { "replication-method": "INCREMENTAL", "replication-key": "id" } }];
      return {
        stream: `s${number}`,
        tap_stream_id: `s${number}`,
        key_properties: ["id"],
        schema: { properties },
        metadata,
      };
    });
    project.write("catalog.json", JSON.stringify({ streams }));
    for (const [value, ...command] of [
      [1, "sync"],
      [2, "sync"],
      [3, "refresh", "--remove"],
    ]) {
      const records = times(STREAMS, (number) => ({
        type: "RECORD",
        stream: `s${number}`,
        record: { id: 1, [`c${number}`]: value },
      }));
      const messages = [...records, { type: "STATE", value: { position: value } }];
      project.write("messages.jsonl", messages.map((message) => `${JSON.stringify(message)}\n`).join(""));
      await project.ok(...command);
      const all = times(STREAMS, (number) => `select c${number}::int from s${number}`).join(" union all ");
      expect((await project.rows(all)).flat()).toEqual(times(STREAMS, () => value));
    }
  });
});
