import { createHmac, hash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test, vi } from "vitest";
import { record, scriptedProject, state } from "../protocol/support.js";
import { duckdb, onEachDestination, onPostgres } from "../support/destinations.js";
import { createJsonProject, times } from "../support/json-project.js";
import { createProject, type Project } from "../support/project.js";
import { startSprout } from "../support/sprout.js";

const SALT = "a long random secret";
const [ALICE, BOB] = ["alice@example.com", "roberta@example.com"];
const ANYONE = /alice|roberta/;
const hashed = (text: string) => createHmac("sha256", SALT).update(text).digest("hex");

/** The files under a folder of the project whose bytes hold the pattern. */
function filesHolding({ directory }: Project, pattern: RegExp, folder = "state") {
  return readdirSync(join(directory, folder), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && pattern.test(readFileSync(join(entry.parentPath, entry.name), "latin1")))
    .map(({ name }) => name);
}

const storedState = async (project: Project) =>
  JSON.stringify(await project.rows("select live_state, refresh_state from _connector_state"));

async function expectExit(code: number, run: ReturnType<Project["run"]>, message: RegExp) {
  const result = await run;
  expect(result).toMatchObject({ code, stderr: expect.stringMatching(message) });
  expect(result.stdout + result.stderr).not.toMatch(ANYONE);
}

function peopleProject(streams: object, connection: object = {}) {
  const type = fileURLToPath(new URL("../support/people-source.ts", import.meta.url));
  const project = createProject({ source: { type }, streams, hash_salt: SALT, retry: { attempts: 1 }, ...connection });
  const serve = (changes: object = {}) => {
    const people = [ALICE, BOB].map((email) => ({ email, age: 30, from: { screen_name: email } }));
    const orders = [ALICE, BOB].map((buyer, index) => ({ id: index + 7, buyer }));
    project.write("people.json", JSON.stringify({ people, orders, ...changes }));
  };
  serve();
  return { ...project, serve };
}

const itemsProject = (settings: object, records: object[], connection: object = {}) =>
  createJsonProject({ fields: { id: "integer", from: "json", note: "string" }, key: ["id"], records }, settings, {
    hash_salt: SALT,
    ...connection,
  });

const text = { type: ["null", "string"] };
const airbyteProject = (settings: object, stream: object = {}, connection: object = {}) =>
  scriptedProject(
    "airbyte",
    [
      {
        name: "users",
        json_schema: {
          properties: {
            seen: { type: "integer" },
            email: text,
            owner: { type: "object", properties: { email: text, name: text }, additionalProperties: false },
          },
        },
        supported_sync_modes: ["incremental"],
        source_defined_cursor: true,
        ...stream,
      },
    ],
    { streams: { users: settings }, hash_salt: SALT, ...connection },
  );

describe("a mistaken path", () => {
  test.each([
    ["from.screenname", /Did you mean "screen_name"/],
    ["from.links.address", /Choose from: url/],
    ["age.years", /allows no such key/],
    ["emial", /Did you mean "email"/],
  ])("%s is refused by a zod schema, before anything is touched", async (path, message) => {
    const project = peopleProject({ people: { hash_columns: [path] } });
    await expectExit(2, project.run("check"), message);
    await expectExit(2, project.run("sync"), message);
    await expect(project.rows("select * from _connector_state")).rejects.toThrow();
  });

  test("is refused by an Airbyte schema, a Singer schema and a CSV header", async () => {
    await expectExit(2, airbyteProject({ exclude_columns: ["owner.phone"] }).run("sync"), /Choose from: email, name/);
    const schema = { properties: { owner: { anyOf: [{ type: "null" }, { properties: { email: text } }] } } };
    const streams = { users: { exclude_columns: ["owner.e_mail"] } };
    const tap = scriptedProject("singer", [{ tap_stream_id: "users", schema }], { streams });
    await expectExit(2, tap.run("sync"), /Did you mean "email"/);
    const file = createProject({ source: { type: "file", config: { files: { users: { path: "a.csv" } } } }, streams });
    file.write("a.csv", `id,name\n1,${ALICE}\n`);
    await expectExit(2, file.run("sync"), /has no column "owner.e_mail"/);
  });

  test.each([
    ["from.screenname", { from: { screen_name: ALICE } }, /there is "from.screen_name"/],
    ["screen_name", { from: { screen_name: ALICE } }, /there is "from.screen_name"/],
    ["from.0.links[].url", { from: [{ links: [{ url: ALICE }] }] }, /there is "from.links.url"/],
    ["phone", { phone_number: ALICE }, /there is "phone_number"/],
    ["note.emial", { note: JSON.stringify({ email: ALICE }) }, /there is "note.email"/],
    ["note.email", { note: ALICE }, /"note" holds a plain value/],
  ])("%s stops the run before a value is written, where the schema is open", async (path, values, message) => {
    const records = times(25, (id) => ({ id, ...values }));
    const project = itemsProject({ hash_columns: [path] }, records, { commit: { rows: 1 } });
    await expectExit(2, project.run("sync"), message);
    expect(filesHolding(project, ANYONE)).toEqual([]);
  });

  test("in Sprout's messages stops the run, and the right one is hashed", async () => {
    const { source } = await startSprout();
    const streams = (path) => ({ messages: { hash_columns: [path] } });
    const project = createProject({ source, hash_salt: SALT, streams: streams("from.screenname") });
    await expectExit(2, project.run("sync"), /there is "from.screen_name"/);
    project.configure({ streams: streams("from.screen_name") });
    await project.ok("sync");
    const lengths = `select distinct length("from"->>'screen_name') as n from messages where n is not null`;
    expect(await project.rows(lengths)).toEqual([[64]]);
  });

  test("is cleared by a later record, and one that matches nothing is reported unless it ends with ?", async () => {
    const records = times(25, (id) => ({ id, from: id < 25 ? { phone_type: "home" } : { phone: ALICE } }));
    const project = itemsProject({ exclude_columns: ["from.phone", "from.birthday", "notes?"] }, records);
    const { code, stderr } = await project.run("sync");
    expect(code, stderr).toBe(0);
    expect(stderr.match(/".*" in exclude_columns matched nothing/g)).toEqual([expect.stringContaining("birthday")]);
    expect(await project.value("select count(*) from items")).toBe(25);
    expect(filesHolding(project, ANYONE)).toEqual([]);
  });
});

describe("a protected value", () => {
  test("is found under any spelling, under keys with dots, in JSON text and in undeclared fields", async () => {
    const settings = { hash_columns: ["from.screen_name", "note.user.email", "phone"], exclude_columns: ["home.city"] };
    const project = itemsProject(settings, [
      { id: 1, from: { screen_name: ALICE, "Screen-Name": BOB, screenName: BOB, _screen_name: "kept" } },
      { id: 2, from: JSON.stringify([{ screen_name: ALICE }]), "from.screen_name": BOB },
      { id: 3, note: `{"user.email": "${ALICE}", "n": 9007199254740993}`, phone: BOB, home: { city: ALICE, n: 1 } },
      { id: 4, note: `{"user": {"email": "${ALICE}` },
      { id: 5, note: '{"other":  1}' },
    ]);
    await project.ok("sync");
    const [alice, bob] = [hashed(ALICE), hashed(BOB)];
    expect(await project.rows(`select "from", note, _extra, _meta from items order by id`)).toEqual([
      [{ screen_name: alice, "Screen-Name": bob, screenName: bob, _screen_name: "kept" }, null, null, null],
      [JSON.stringify([{ screen_name: alice }]), null, { "from.screen_name": bob }, null],
      [null, `{"user.email":"${alice}","n":9007199254740993}`, { phone: bob, home: { n: 1 } }, null],
      [null, null, null, { changes: [expect.objectContaining({ field: "note", change: "nulled" })] }],
      [null, '{"other":  1}', null, null],
    ]);
  });

  const spelt = (names: string[], settings: object, records: object[], key = "id") =>
    createJsonProject(
      { fields: Object.fromEntries([key, ...names].map((name) => [name, "string"])), key: [key], records },
      settings,
      { hash_salt: SALT },
    );
  const SPELLINGS = ["screen_name", "screenName", "Screen Name", "screen_name ", " screen_name", "Screen-Name\t"];

  test.each([
    [["screen_name"], SPELLINGS.slice(0, 5)],
    [["screen_name?"], SPELLINGS.slice(0, 5)],
    [["screen_name", "screenName"], SPELLINGS.slice(0, 3)],
    [["screen_name"], ["screenName"]],
    [["screen_name"], []],
  ])("is hashed once in each spelling by %j, where %j are declared", async (hash_columns, declared) => {
    const values = (value: string) => ({
      id: "1",
      _screen_name: "kept",
      ...Object.fromEntries(SPELLINGS.map((name) => [name, value])),
    });
    const project = spelt(declared, { hash_columns }, [values(ALICE)]);
    expect(await project.ok("read")).toEqual([values(hashed(ALICE))]);
    await project.ok("sync");
    expect(filesHolding(project, ANYONE)).toEqual([]);
  });

  test.each([[[]], [["email"]], [["email", "email_", "Email:", "$email", "E-mail."]]])(
    "is hashed with punctuation at its ends, where %j are declared",
    async (declared) => {
      const spellings = (value: string) =>
        Object.fromEntries(["email", "email_", "Email:", "$email", "E-mail.", "(email)"].map((name) => [name, value]));
      const values = (value: string) => ({ id: "1", _email: "kept", ...spellings(value), to: spellings(value) });
      const project = spelt(declared, { hash_columns: ["email", "to.email"] }, [values(ALICE)]);
      expect(await project.ok("read")).toEqual([values(hashed(ALICE))]);
      await project.ok("sync");
      expect(filesHolding(project, ANYONE)).toEqual([]);
    },
  );

  test("leaves alone a spelling that is the key or has its own entry, unless nothing else matches", async () => {
    const records = [{ userId: "1", user_id: ALICE, "User ID": BOB }];
    const settings = { exclude_columns: ["user_id"], hash_columns: ["User ID"] };
    const project = spelt(["user_id", "User ID"], settings, records, "userId");
    expect(await project.ok("read")).toEqual([{ userId: "1", "User ID": hashed(BOB) }]);
    await project.ok("sync");
    expect(await project.rows("select columns('^user') from items")).toEqual([["1", hashed(BOB)]]);
    expect(filesHolding(project, ANYONE)).toEqual([]);
    await expectExit(2, spelt([], { exclude_columns: ["user_id"] }, [], "userId").run("sync"), /userId identifies/);
  });

  test.each(["owner.email", "owner_email"])("is hashed in Airbyte's nested key and its copy, as %s", async (path) => {
    const project = airbyteProject({ hash_columns: [path] }, { source_defined_primary_key: [["owner", "email"]] });
    const changes = [{ field: "owner.email", change: "TRUNCATED", reason: "SIZE", original: ALICE }];
    project.play([record("users", { owner: { email: ALICE } }, { meta: { changes } })]);
    await project.ok("sync");
    expect(await project.rows("select owner, owner_email from users")).toEqual([
      [{ email: hashed(ALICE) }, hashed(ALICE)],
    ]);
    expect(filesHolding(project, ANYONE)).toEqual([]);
  });

  test("does not stay behind in the copy of a key when the object around it is protected", async () => {
    const project = airbyteProject(
      { exclude_columns: ["owner"] },
      { source_defined_primary_key: [["owner", "email"]] },
    );
    project.play([record("users", { owner: { email: ALICE } })]);
    await expectExit(2, project.run("sync"), /owner.email identifies/);
    project.configure({ streams: { users: { hash_columns: ["owner"] } } });
    await expectExit(2, project.run("sync"), /owner.email is a copy/);
    project.configure({ streams: { users: { exclude_columns: ["owner"], hash_columns: ["owner.email"] } } });
    await project.ok("sync");
    expect(await project.rows("select owner_email, _extra from users")).toEqual([[hashed(ALICE), null]]);
  });

  test("is not printed by read, and does not shape an inferred schema", async () => {
    const settings = { exclude_columns: ["from"], hash_columns: ["note"] };
    const project = itemsProject(settings, [{ id: 1, from: { [ALICE]: 1 }, note: BOB }]);
    expect(await project.ok("read")).toEqual([{ id: 1, note: hashed(BOB) }]);
    expect(JSON.stringify(await project.ok("discover", "--infer"))).not.toMatch(ANYONE);
  });
});

test("hash_columns needs a salt, or none for plain SHA-256", async () => {
  const project = itemsProject({ hash_columns: ["note"] }, [{ id: 1, note: ALICE }], { hash_salt: undefined });
  await expectExit(2, project.run("sync"), /hash_salt is not set/);
  project.env.PEPPER = "";
  project.configure({ hash_salt: `\${PEPPER}` });
  await expectExit(2, project.run("sync"), /hash_salt is empty/);
  project.configure({ hash_salt: "none" });
  await project.ok("sync");
  expect(await project.value("select note from items")).toBe(hash("sha256", ALICE));
});

onEachDestination("state", (destination) => {
  test.each([
    ["the parent's key is hashed", { people: { hash_columns: ["email"] }, orders: {} }, SALT],
    ["the child's copy is excluded, with no salt", { orders: { exclude_columns: ["buyer"] } }, undefined],
  ])("a child goes on from a state that names no parent when %s", async (_, streams, hash_salt) => {
    const project = peopleProject(streams, { destination: destination.fresh(), hash_salt });
    await project.ok("sync", "--stream", "orders");
    const stored = await storedState(project);
    expect(stored).not.toMatch(ANYONE);
    // With a salt, not even a fingerprint that a guess could be tried against.
    expect(stored.includes(hash("sha256", JSON.stringify(`"${ALICE}"`), "base64url").slice(0, 16))).toBe(!hash_salt);
    const { stderr } = await project.run("sync", "--stream", "orders");
    expect(stderr.match(/since \d+/g)).toEqual(["since 7", "since 8"]);
    await project.ok("clear", "--yes");
    expect(await project.value("select count(*) from orders")).toBe(0);
  });
});

describe("state", () => {
  test.each([SALT, "none"])("that was stored in clear goes on and is hidden, with the salt %s", async (hash_salt) => {
    const project = peopleProject({ orders: {} }, { hash_salt });
    await project.ok("sync");
    expect(await storedState(project)).toContain(ALICE);
    project.configure({ streams: { orders: {}, people: { hash_columns: ["email"] } } });
    expect((await project.run("sync")).stderr.match(/since \d+/g)).toEqual(["since 7", "since 8"]);
    expect(await storedState(project)).not.toMatch(ANYONE);
    project.configure({ streams: { orders: {} } });
    expect((await project.run("sync")).stderr.match(/since \d+/g)).toEqual(["since 7", "since 8"]);
  });

  test.each([SALT, "none"])("holds no page token in clear, with the salt %s", async (hash_salt) => {
    const project = peopleProject({ people: { hash_columns: ["email"] } }, { hash_salt });
    project.serve({ failAt: "people" });
    await expectExit(1, project.run("sync"), /the source broke/);
    expect(await storedState(project)).not.toMatch(ANYONE);
    project.serve();
    expect((await project.run("sync")).stderr.includes("resuming at person 2")).toBe(hash_salt === SALT);
    expect(await project.value("select count(*) from people")).toBe(2);
  });

  test("of another program is stored encrypted, handed back as it was, and never read with another salt", async () => {
    const project = airbyteProject({ exclude_columns: ["email"] });
    const [imported, reached] = [state("users", { after: BOB }), state("users", { after: ALICE })];
    await project.ok(
      "state",
      "import",
      project.write("state.json", JSON.stringify([imported.state])),
      "--without-history",
    );
    project.play([record("users", { email: ALICE }), reached]);
    await project.ok("sync");
    await project.ok("sync");
    expect(project.reads().map((read) => JSON.parse(read.state))).toEqual([[imported.state], [reached.state]]);
    expect(await project.ok("state", "export")).toEqual([reached.state]);
    expect(filesHolding(project, ANYONE)).toEqual([]);

    project.configure({ hash_salt: `${SALT}er` });
    await expectExit(2, project.run("sync"), /another hash_salt/);
    await project.ok("refresh", "--remove");
    await project.ok("sync");
  });

  test("of another program that holds a protected value is not stored without a salt", async () => {
    const project = airbyteProject({ exclude_columns: ["email"] }, {}, { hash_salt: undefined });
    project.play([record("users", { email: ALICE, seen: 1 }), state("users", { seen: 1 })]);
    await project.ok("sync");
    project.play([record("users", { email: ALICE, seen: 2 }), state("users", { parents: { [ALICE]: 2 } })]);
    await expectExit(2, project.run("sync"), /keeps a protected value.*hash_salt/);
    expect(filesHolding(project, ANYONE)).toEqual([]);
  });

  test("holds none of Sprout's profile ids once they are hashed, and a refresh reads from it", async () => {
    const { source } = await startSprout();
    const plain = createProject({ source, streams: { messages: {} } });
    await plain.ok("sync");
    const id = String(await plain.value("select max(customer_profile_id) from messages"));
    expect(await storedState(plain)).toContain(id);
    const streams = { messages: { hash_columns: ["customer_profile_id"] } };
    const project = createProject({ source, streams, hash_salt: SALT });
    await project.ok("sync");
    await project.ok("refresh", "--retain");
    expect(await storedState(project)).not.toContain(id);
    expect(await project.rows("select distinct _generation_id from messages")).toEqual([[1]]);
  });
});

describe("messages", () => {
  test("an excluded column cannot fail a file, and a hashed one is not quoted", async () => {
    const files = { people: { path: "people.csv", columns: { born: "date" } } };
    const project = createProject({
      source: { type: "file", config: { files } },
      streams: { people: { hash_columns: ["born"] } },
      hash_salt: SALT,
    });
    project.write("people.csv", "id,born\n1,03/04/1987\n");
    for (const command of ["check", "sync"]) {
      const { code, stderr } = await project.run(command);
      expect([code, stderr]).toEqual([1, expect.stringMatching(/row 2, column "born": .* Set date_format/)]);
      expect(stderr).not.toContain("1987");
    }
    await project.run("report", "--out", "state/report.html");
    expect(filesHolding(project, /Set date_format/)).toContain("report.html");
    expect(filesHolding(project, /\/1987|1987-/)).toEqual([]);
    project.configure({ streams: { people: { exclude_columns: ["born"] } } });
    await project.ok("check");
    expect((await project.ok("sync")).streams).toMatchObject([{ rows: 1, flagged: 0 }]);
  });

  test("a child's error names no parent", async () => {
    const project = peopleProject({ orders: {}, people: { hash_columns: ["email", "from"] } });
    project.serve({ failAt: "orders" });
    for (const command of ["check", "read", "sync"])
      await expectExit(1, project.run(command, "--stream", "orders"), /GET \/people\/\*\*\*\/orders/);
    expect(filesHolding(project, ANYONE)).toEqual([]);
  });

  test("a source's stray error shows no protected value", async () => {
    const project = peopleProject({ people: { hash_columns: ["email"] } });
    project.serve({ failAt: "a stray promise", hangs: true });
    await expectExit(1, project.run("sync"), /cannot greet \*\*\*/);
  });

  test("a record that is not an object is not quoted", async () => {
    const project = itemsProject({ exclude_columns: ["note"] }, [[1, ALICE]]);
    await expectExit(1, project.run("sync"), /Record 1 is not an object but an array/);
  });

  test("a value is masked in any letter case and with any escapes", async () => {
    const email = `Alice "Zoë" O'ß/😀\n@x`;
    const spellings = [
      String.raw`Alice \"Zo${"\\"}u00eb\" O'${"\\"}u00DF\/${"\\"}ud83d${"\\"}ude00\n@x`,
      String.raw`Alice "Zo\xeb" O\'\xdf/\U0001f600\n@x`,
      String.raw`Alice "Zo\xc3\xab" O\'\xc3\x9f/\xf0\x9f\x98\x80\n@x`,
      email.toUpperCase(),
      encodeURIComponent(email).toLowerCase(),
      new URLSearchParams({ email }).toString().slice("email=".length),
    ];
    const echoes = [...spellings, JSON.stringify(spellings[0]).slice(1, -1)];
    const message = `${echoes.map((echo) => `<${echo}>`).join("")} {"E-Mail ": "${BOB}"} 5%25 \\n`;
    const project = airbyteProject({ exclude_columns: ["email"] });
    project.play([record("users", { email }), { type: "TRACE", trace: { type: "ERROR", error: { message } } }]);
    const { code, stderr } = await project.run("sync");
    expect([code, stderr]).toEqual([1, expect.stringContaining(`${"<***>".repeat(7)} {"E-Mail ": ***} 5%25 \\n`)]);
    await project.run("report", "--out", "state/report.html");
    expect(filesHolding(project, /5%25/)).toContain("report.html");
    expect(filesHolding(project, /alice\W|roberta/i)).toEqual([]);
  });

  test("a value is masked where a long error is cut in the middle of it", async () => {
    const project = airbyteProject({ exclude_columns: ["email"] });
    const error = { message: `${"x".repeat(390)} ${ALICE} was refused` };
    project.play([record("users", { email: ALICE }), { type: "TRACE", trace: { type: "ERROR", error } }]);
    await expectExit(1, project.run("sync"), /x \*\*\*/);
    expect(filesHolding(project, new RegExp(`x ${ALICE.slice(0, 5)}`))).toEqual([]);
  });

  test("another program's stray lines, logs and errors show no protected value and no salt", async () => {
    const project = airbyteProject({ exclude_columns: ["email"] });
    project.play([
      record("users", { email: ALICE }),
      { login: BOB },
      `erta@example.com", "login": "${BOB}"}}`,
      { type: "LOG", log: { level: "WARN", message: `skipped {'email': '${BOB}'} under ${SALT}` } },
      { type: "TRACE", trace: { type: "ERROR", error: { message: `cannot go on after ${ALICE}` } } },
    ]);
    await expectExit(1, project.run("sync"), /skipped \{'email': \*\*\*\} under \*\*\*.*cannot go on after \*\*\*/s);
    expect(filesHolding(project, ANYONE)).toEqual([]);
  });
});

describe("a value that was loaded before it was protected", () => {
  const inClear = { people: { load_strategy: "incremental" }, orders: { exclude_columns: [] } };
  const hashing = { ...inClear, people: { load_strategy: "incremental", hash_columns: ["email", "from"] } };
  const withoutBuyers = { orders: [] };

  test("leaves a child's position, and the file, at the child's next sync", async () => {
    const project = peopleProject(inClear);
    project.serve(withoutBuyers);
    await project.ok("sync");
    expect(await storedState(project)).toMatch(ANYONE);
    project.configure({ streams: hashing });
    await project.ok("refresh", "--remove", "--stream", "people");
    await project.ok("sync", "--stream", "orders");
    expect(filesHolding(project, ANYONE)).toEqual([]);
  });

  test("leaves the messages of earlier errors", async () => {
    const project = peopleProject(inClear);
    project.serve({ failAt: "orders" });
    expect((await project.run("sync")).code).toBe(1);
    expect(filesHolding(project, ANYONE)).toContain("ledger.sqlite");
    project.serve(withoutBuyers);
    project.configure({ streams: hashing });
    await project.ok("refresh", "--remove");
    expect(filesHolding(project, ANYONE)).toEqual([]);
    expect((await project.ok("history")).at(-1)).toMatchObject({
      status: "failed",
      error: expect.stringMatching(/removed/),
    });
  });

  test("leaves the file when its table was emptied by hand", async () => {
    const project = itemsProject(
      { load_strategy: "incremental" },
      times(3000, (id) => ({ id, note: `${ALICE} ${hashed(`${id}`)}` })),
    );
    await project.ok("sync");
    await duckdb.execute(project, "DELETE FROM items");
    project.set({ hash_columns: ["note"] });
    await project.ok("sync");
    expect(filesHolding(project, ANYONE)).toEqual([]);
  });

  test.for([
    ["refresh", "--remove"],
    ["clear", "--yes"],
  ])("leaves a killed sync's spool at %s", async (command) => {
    const project = peopleProject({ people: inClear.people });
    await project.ok("sync");
    project.serve({ people: times(3000, (id) => ({ email: `${id}${ALICE}`.repeat(20) })), hangs: true });
    const killed = project.start("sync");
    await vi.waitFor(() => expect(filesHolding(project, ANYONE, "state/spool")).not.toEqual([]), 60_000);
    await killed.kill();
    project.serve();
    project.configure({ streams: { people: hashing.people } });
    await project.ok(...command, ...(command[0] === "refresh" ? ["--allow-shrink"] : []));
    expect(filesHolding(project, ANYONE)).toEqual([]);
  });
});

onPostgres("a value that is now excluded", (destination) => {
  test("leaves the table's statistics", async () => {
    const fresh = destination.fresh();
    const project = itemsProject(
      {},
      times(30, (id) => ({ id, note: `${id}${ALICE}` })),
      { destination: fresh },
    );
    const statistics = async () =>
      JSON.stringify(await project.rows(`select s::text from pg_stats s where schemaname = '${fresh.config.schema}'`));
    await project.ok("sync");
    await destination.execute(project, "ANALYZE items");
    expect(await statistics()).toMatch(ANYONE);
    project.set({ exclude_columns: ["note"] });
    await project.ok("refresh", "--remove");
    expect(await statistics()).not.toMatch(ANYONE);
  });
});

test.for([
  ["has been synced before", ["people", "orders"], ["--stream", "orders"]],
  ["is new", ["people"], []],
])("a child that %s hides its parents after their setting is deleted", async ([, first, only]) => {
  const project = peopleProject({ people: { hash_columns: ["email", "from"] }, orders: {} });
  project.serve({ orders: [] });
  await project.ok("sync", ...first.flatMap((stream) => ["--stream", stream]));
  project.configure({ streams: { people: {}, orders: {} } });
  project.serve({ failAt: "orders" });
  await expectExit(1, project.run("sync", ...only), /GET \/people\/\*\*\*\/orders/);
  expect(filesHolding(project, ANYONE)).toEqual([]);
});

describe("clear, on DuckDB", () => {
  async function loadedProject(...statements: string[]) {
    const records = times(3000, (id) => ({ id, note: `${ALICE} ${hash("sha256", `${id}`)}` }));
    const project = itemsProject({}, records);
    await project.ok("sync");
    await duckdb.execute(project, ...statements);
    expect(filesHolding(project, ANYONE)).toEqual(["warehouse.duckdb"]);
    return { ...project, file: join(project.directory, "state", "warehouse.duckdb") };
  }

  test("leaves no value in any file, and all that the user has made there", async () => {
    const project = await loadedProject(
      "CREATE SCHEMA mine; CREATE TYPE mood AS ENUM ('good', 'bad'); CREATE SEQUENCE numbers START 5",
      "CREATE TABLE mine.parents (id INT PRIMARY KEY DEFAULT nextval('numbers'), m mood, twice INT AS (2 * id))",
      "CREATE TABLE mine.children (id INT REFERENCES mine.parents (id))",
      "INSERT INTO mine.parents (m) VALUES ('good'); INSERT INTO mine.children VALUES (5)",
      "CREATE INDEX moods ON mine.parents (m); COMMENT ON TABLE mine.parents IS 'mine'",
      "CREATE VIEW counted AS SELECT count(*) AS n FROM items; CREATE MACRO plus(a, b) AS a + b",
    );
    project.write("state/warehouse.duckdb.tmp/duckdb_temp_storage_DEFAULT-0.tmp", ALICE);
    chmodSync(project.file, 0o640);
    await project.ok("clear", "--yes");
    expect(filesHolding(project, ANYONE)).toEqual([]);
    expect(statSync(project.file).mode & 0o777).toBe(0o640);
    await duckdb.execute(project, "INSERT INTO mine.parents (m) VALUES ('bad')");
    expect(
      await project.rows(`select n, plus(1, 2), (select list(twice order by id) from mine.parents),
        (select count(*) from mine.children), (select index_name from duckdb_indexes()),
        (select comment from duckdb_tables() where table_name = 'parents') from counted`),
    ).toEqual([[0, 3, [10, 12], 1, "moods", "mine"]]);
    expect((await project.ok("sync")).streams).toMatchObject([{ rows: 3000 }]);
  });

  test.each(["v1.0.0", "v1.4.0", "latest"])("keeps the storage version %s", async (version) => {
    const project = itemsProject({}, [{ id: 1 }], { destination: { type: "duckdb", config: { path: "it's.duckdb" } } });
    const path = join(project.directory, "it''s.duckdb");
    await duckdb.execute(createProject({}), `ATTACH '${path}' AS made (STORAGE_VERSION '${version}')`);
    const versionNow = () => project.value("select tags['storage_version'] from duckdb_databases() where not internal");
    await project.ok("sync");
    const before = await versionNow();
    await project.ok("clear", "--yes");
    expect(await versionNow()).toBe(before);
  });

  test("keeps a trigger, and does not fire it", async () => {
    const project = itemsProject({}, [{ id: 1 }], { destination: { type: "duckdb", config: { path: "new.duckdb" } } });
    const path = join(project.directory, "new.duckdb");
    await duckdb.execute(createProject({}), `ATTACH '${path}' AS made (STORAGE_VERSION 'latest')`);
    await duckdb.execute(
      project,
      "CREATE TABLE mine (n INT); CREATE TABLE audit (n INT)",
      "CREATE TRIGGER audited AFTER INSERT ON mine FOR EACH STATEMENT INSERT INTO audit VALUES (1)",
      "INSERT INTO mine VALUES (1)",
    );
    await project.ok("sync");
    await project.ok("clear", "--yes");
    await duckdb.execute(project, "INSERT INTO mine VALUES (2)");
    expect(await project.value("select count(*) from audit")).toBe(2);
  });

  const LARGE = "CREATE TABLE mine AS SELECT range AS id, md5(range::text) AS text FROM range(1500000)";
  const rewriting = ({ file }) =>
    vi.waitFor(() => expect(existsSync(`${file}.rewrite/copy.duckdb`)).toBe(true), { timeout: 60_000, interval: 2 });

  test("loses nothing when killed during the rewrite, and finishes when run again", async () => {
    const project = await loadedProject(LARGE);
    const clearing = project.start("clear", "--yes");
    await rewriting(project);
    expect((await clearing.kill()).code).toBe(null);
    expect(await project.value("select count(*) from mine")).toBe(1_500_000);
    await project.ok("clear", "--yes");
    expect(filesHolding(project, ANYONE)).toEqual([]);
    expect(existsSync(`${project.file}.rewrite`)).toBe(false);
  });

  test("lets a sync that was waiting for the file load into the new one", async () => {
    const project = await loadedProject(LARGE);
    project.serve([{ id: 1 }]);
    const clearing = project.start("clear", "--yes");
    await rewriting(project);
    clearing.child.kill("SIGSTOP");
    const syncing = project.start("sync");
    await syncing.logged(/Waiting up to/);
    clearing.child.kill("SIGCONT");
    expect([(await clearing.exited).code, (await syncing.exited).code]).toEqual([0, 0]);
    expect(await project.rows("select id, (select count(*) from mine) from items")).toEqual([[1, 1_500_000]]);
  });

  test("fails, and leaves the file whole, if DuckDB cannot copy it", async () => {
    const project = await loadedProject(
      "CREATE TABLE tree (id INT PRIMARY KEY, up INT REFERENCES tree (id))",
      "INSERT INTO tree VALUES (1, NULL)",
      "INSERT INTO tree VALUES (2, 1)",
    );
    await expectExit(1, project.run("clear", "--yes"), /values may be left in the bytes.*foreign key/);
    expect(await project.rows("select count(*), (select count(*) from items) from tree")).toEqual([[2, 0]]);
  });

  test("that a refresh could not do is made up for by the next sync", async () => {
    const project = await loadedProject(
      "CREATE TABLE tree (id INT PRIMARY KEY, parent INT REFERENCES tree (id))",
      "INSERT INTO tree VALUES (1, NULL)",
      "INSERT INTO tree VALUES (2, 1)",
    );
    project.set({ load_strategy: "incremental", exclude_columns: ["note"] });
    await expectExit(1, project.run("refresh", "--remove"), /old values are still in the destination's file/);
    await duckdb.execute(project, "DELETE FROM tree WHERE id = 2", "DROP TABLE tree");
    const { ino } = statSync(project.file);
    await project.ok("sync");
    const scrubbed = statSync(project.file).ino;
    expect(scrubbed).not.toBe(ino);
    expect(filesHolding(project, ANYONE)).toEqual([]);
    await project.ok("sync");
    expect(statSync(project.file).ino).toBe(scrubbed);
  });
});
