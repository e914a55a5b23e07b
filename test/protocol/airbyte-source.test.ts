import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { check, clear, ExactNumber, refresh, sync } from "connector";
import { expect, test, vi } from "vitest";
import { record, scriptedProject, state, status } from "./support.js";

const stream = (name, more = {}, properties = {}) => ({
  name,
  json_schema: { properties: { id: { type: "integer" }, ...properties } },
  supported_sync_modes: ["full_refresh", "incremental"],
  source_defined_cursor: true,
  source_defined_primary_key: [["id"]],
  ...more,
});
const whole = (name) => stream(name, { supported_sync_modes: ["full_refresh"] });
const error = (failure_type, message) => ({
  type: "TRACE",
  trace: { type: "ERROR", error: { failure_type, message } },
});
const globalState = (shared_state, names) => ({
  type: "STATE",
  state: {
    type: "GLOBAL",
    global: {
      shared_state,
      stream_states: names.map((name) => ({ stream_descriptor: { name }, stream_state: { of: name } })),
    },
  },
});
const ids = async (project, table) => (await project.rows(`select id from ${table} order by 1`)).flat();
const APPENDING = { deduplication: { strategy: "none" } };

test("types, namespaces, nested keys, deletes and big numbers arrive, and the state goes back exactly", async () => {
  const properties = {
    owner: { type: "object", properties: { id: { type: "string" } } },
    at: { type: ["null", "string"], format: "date-time" },
    local: { type: "string", format: "date-time", airbyte_type: "timestamp_without_timezone" },
    either: { oneOf: [{ type: "string" }, { type: "integer" }] },
    _ab_cdc_deleted_at: { type: "string", format: "date-time" },
  };
  const project = scriptedProject("airbyte", [
    stream("users", { namespace: "crm", source_defined_primary_key: [["id"], ["owner", "id"]] }, properties),
    stream("users"),
  ]);
  const user = (id, more = "") =>
    `{"type":"RECORD","record":{"stream":"users","namespace":"crm","data":{"id":${id},"owner":{"id":"o"}${more}}}}`;
  const big = "123456789012345678901234567890";
  const bigState = `{"type":"STATE","state":{"type":"STREAM","stream":{"stream_descriptor":{"name":"users"},"stream_state":{"id":${big}}}}}`;
  const changes = [{ field: "id", change: "NULLED", reason: "SOURCE_SERIALIZATION_ERROR" }];
  project.play(
    [
      "a stray log line",
      user(1),
      user(big, ',"at":"2026-01-01T05:00:00+0500","local":"2026-01-01T05:00:00","either":7'),
      record("users", { id: 5 }, { meta: { changes } }),
      bigState,
    ],
    [user(1, ',"_ab_cdc_deleted_at":"not even a time"')],
  );
  expect((await project.run("sync")).stderr).toContain("a stray log line");
  await sync({ config: project.config });
  expect(await project.rows('select id, owner_id, "at", local, either from crm_users')).toEqual([
    [new ExactNumber(big), "o", "2026-01-01T00:00:00Z", "2026-01-01T05:00:00", "7"],
  ]);
  expect(await project.rows("select id, _meta from users")).toEqual([[5, { changes }]]);
  expect(project.reads()[1].state).toBe(
    `[{"type":"STREAM","stream":{"stream_descriptor":{"name":"users"},"stream_state":{"id":${big}}}}]`,
  );
});

test.for([
  ["says INCOMPLETE and exits 0", { lines: [status("a", "INCOMPLETE"), status("b", "COMPLETE")] }, [2]],
  ["reports only another stream", { lines: [status("b", "COMPLETE")] }, [2]],
  ["reports nothing and exits 1", { exit: 1 }, [1]],
  ["traces an error and exits 0", { lines: [error("system_error", "boom")] }, [1]],
  [
    "mangles a RECORD",
    { lines: ['{"type":"RECORD","record":{"stream":"a","da', status("a", "COMPLETE"), status("b", "COMPLETE")] },
    [1],
  ],
])("a source that %s does not replace the table", async ([, ending, otherTable]) => {
  const project = scriptedProject("airbyte", [whole("a"), whole("b")]);
  project.play([record("a", { id: 1 }), record("b", { id: 1 })], {
    ...ending,
    lines: [record("a", { id: 2 }), record("b", { id: 2 }), ...(ending.lines ?? [])],
  });
  await sync({ config: project.config });
  await expect(sync({ config: project.config })).rejects.toMatchObject({ kind: "transient" });
  expect([await ids(project, "a"), await ids(project, "b")]).toEqual([[1], otherTable]);
});

test("the first error decides whether to retry, and a retry resumes without doubling", async () => {
  const project = scriptedProject("airbyte", [stream("a")], {
    streams: { a: APPENDING },
    retry: { attempts: 3, backoff: "1ms" },
  });
  project.play(
    {
      lines: [
        record("a", { id: 1 }),
        state("a", { id: 1 }),
        record("a", { id: 2 }),
        error("transient_error", "flaky"),
        error("config_error", "summary"),
      ],
      exit: 1,
    },
    {
      lines: [
        record("a", { id: 2 }),
        state("a", { id: 2 }),
        error("config_error", "revoked"),
        error("transient_error", "later"),
      ],
      exit: 1,
    },
  );
  await expect(sync({ config: project.config })).rejects.toThrow("a: revoked");
  expect(await ids(project, "a")).toEqual([1, 2]);
  expect(project.reads().map((read) => read.state && JSON.parse(read.state)[0].stream.stream_state)).toEqual([
    undefined,
    { id: 1 },
  ]);
});

test("a GLOBAL state commits, syncs and refreshes with all its streams, and clear resets only one", async () => {
  const project = scriptedProject("airbyte", [stream("a"), stream("b")]);
  const { config } = project;
  const both = (id) => [record("a", { id }), record("b", { id })];
  project.play({
    lines: [
      ...both(1),
      globalState({ lsn: 1 }, ["a", "b"]),
      ...both(2),
      status("a", "COMPLETE"),
      status("b", "INCOMPLETE"),
      error("config_error", "x"),
    ],
    exit: 1,
  });
  await expect(sync({ config })).rejects.toThrow();
  expect([await ids(project, "a"), await ids(project, "b")]).toEqual([[1], [1]]);
  await expect(refresh({ config, mode: "remove", streams: ["a"] })).rejects.toThrow("share one state");

  await clear({ config, streams: ["b"] });
  project.play([...both(3), globalState({ lsn: 2 }, ["a", "b"])]);
  await sync({ config, streams: ["a"] });
  expect(JSON.parse(project.reads()[0].state)).toEqual([globalState({ lsn: 1 }, ["a"]).state]);
  expect([await ids(project, "a"), await ids(project, "b")]).toEqual([[1, 3], [3]]);

  project.play([record("a", { id: 1 }), record("a", { id: 3 }), globalState({ lsn: 3 }, ["a", "b"])]);
  await expect(refresh({ config, mode: "remove" })).rejects.toMatchObject({ kind: "needs-person" });
  expect(await project.rows("select distinct _generation_id from a")).toEqual([[0]]);
});

test("a LEGACY state is never given to a stream that it does not cover", async () => {
  const project = scriptedProject("airbyte", [stream("a"), stream("b")]);
  project.play([record("a", { id: 1 }), record("b", { id: 1 }), { type: "STATE", state: { data: { since: 1 } } }]);
  await sync({ config: project.config });
  await clear({ config: project.config, streams: ["b"] });
  project.play();
  await sync({ config: project.config });
  expect(
    project.reads().map((read) => [JSON.parse(read.catalog).streams.map((each) => each.stream.name), read.state]),
  ).toEqual([
    [["a"], '{"since":1}'],
    [["b"], undefined],
  ]);
});

test("a sync waits for a refresh that it cannot be kept apart from", async () => {
  const project = scriptedProject("airbyte", [stream("a")], { streams: { a: APPENDING } });
  project.play({ exit: 1 });
  await expect(refresh({ config: project.config, mode: "retain" })).rejects.toThrow("exited with 1");
  expect((await project.run("sync")).code).toBe(4);
});

test("rotated credentials are stored even if the read fails, survive other edits, and are shown nowhere", async () => {
  const settings = { pin: "first-pin", oauth: { refresh_token: "first-token" }, region: "eu" };
  const project = scriptedProject("airbyte", [stream("a")], {}, { config: settings });
  const rotated = { ...settings, oauth: { refresh_token: "second-token" } };
  project.play({
    lines: [
      { type: "CONTROL", control: { connectorConfig: { config: rotated } } },
      "first-pin second-token",
      error("system_error", "bad first-token"),
    ],
    exit: 1,
  });
  const { stdout, stderr } = await project.run("sync");
  const [read] = project.reads();
  const ledger = readFileSync(join(project.directory, "state/ledger.sqlite"), "latin1");
  expect(stderr).toContain("bad ***");
  expect(stdout + stderr + ledger + read.args).not.toMatch(/first-pin|first-token|second-token/);
  expect([read.mode, existsSync(read.configPath)]).toEqual([0o600, false]);
  const folder = join(project.directory, "state/credentials");
  expect(
    readdirSync(folder)
      .filter((name) => name.endsWith(".json"))
      .map((name) => statSync(join(folder, name)).mode & 0o777),
  ).toEqual([0o600]);

  project.configure({
    source: {
      type: "airbyte",
      command: [process.execPath, join(import.meta.dirname, "scripted-connector.js")],
      config: { ...settings, region: "us" },
    },
  });
  project.play();
  await sync({ config: project.config });
  expect(JSON.parse(project.reads()[0].config)).toEqual({ ...rotated, region: "us" });
});

test.skipIf(process.platform !== "linux").for(["silence", "kill -9"])(
  "after %s, no process or private file is left",
  async (cause) => {
    const project = scriptedProject(
      "airbyte",
      [stream("a")],
      { commit: { every: "10ms" } },
      { timeout: cause === "silence" ? "3s" : "1h" },
    );
    project.play({ lines: [record("a", { id: 1 }), state("a", { id: 1 })], hang: true }, { exit: 1 });
    const run = project.start("sync");
    await run.logged(cause === "silence" ? /a: .* was silent for 3s/ : /committed/);
    await (cause === "silence" ? run.exited : run.kill());
    const [{ pids, configPath }] = project.reads();
    // An orphan that nobody has reaped yet is dead too.
    const isRunning = (pid) => existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
    await vi.waitFor(() => expect([...pids.map(isRunning), existsSync(configPath)]).toEqual([false, false, false]), {
      timeout: 20_000,
    });
    expect(await ids(project, "a")).toEqual([1]);
  },
);

test("a failed check and a missing program are configuration errors", async () => {
  const project = scriptedProject("airbyte", []);
  project.write("script.json", JSON.stringify({ check: { status: "FAILED", message: "no such account" } }));
  await expect(check({ config: project.config })).rejects.toMatchObject({
    kind: "config",
    message: expect.stringContaining("no such account"),
  });
  project.configure({ source: { type: "airbyte", command: ["no-such-program; touch injected"] } });
  await expect(sync({ config: project.config })).rejects.toMatchObject({
    kind: "config",
    message: expect.stringContaining("cannot be run"),
  });
  expect(existsSync(join(project.directory, "injected"))).toBe(false);
});

test("state moves in from Airbyte and out again, and is never overwritten", async () => {
  const project = scriptedProject("airbyte", [stream("a"), stream("b")]);
  project.write(
    "airbyte.json",
    JSON.stringify({ stateType: "stream", streamState: [{ streamDescriptor: { name: "a" }, streamState: { id: 7 } }] }),
  );
  expect(await project.run("state", "import", "airbyte.json")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("The table a has no rows"),
  });
  expect(
    (await project.ok("state", "import", "airbyte.json", "--without-history")).streams.map((each) => each.status),
  ).toEqual(["succeeded", "skipped"]);
  expect(await project.ok("state", "export")).toEqual([state("a", { id: 7 }).state]);
  await sync({ config: project.config });
  expect(JSON.parse(project.reads()[0].state)).toEqual([state("a", { id: 7 }).state]);
  expect(await project.run("state", "import", "airbyte.json")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("already has a position"),
  });
});

test("an appending stream skips what its state sends again, but not a new twin", async () => {
  const project = scriptedProject("airbyte", [stream("a", { default_cursor_field: ["id"] })], {
    streams: { a: APPENDING },
  });
  const rows = (...values) => values.map((id) => record("a", { id }));
  project.play([...rows(1, 2, 5), state("a", { id: 2 })], [...rows(2, 2, 3, 5), state("a", { id: 5 })]);
  await sync({ config: project.config });
  await sync({ config: project.config });
  expect(await ids(project, "a")).toEqual([1, 2, 2, 3, 5]);
});
