import { spawn } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { DuckDBInstance } from "@duckdb/node-api";
import { status, sync } from "connector";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { COMMAND, createProject } from "./support/project.js";
import { ago, DAY, startSprout } from "./support/sprout.js";

const isMessages = ({ path }) => path.endsWith("/messages");

async function sproutProject(connection = {}, simulatorOptions = {}) {
  const sprout = await startSprout(simulatorOptions);
  const project = createProject({ source: sprout.source, ...connection });
  return { ...sprout, project, warehouse: join(project.directory, "state/warehouse.duckdb") };
}

test("sql keeps a byte order mark at the start of a value", async () => {
  const project = createProject({ source: { type: "sprout-demo" } });
  expect(await project.ok("sql", "select chr(65279) || 'a' as text")).toEqual([{ text: "\ufeffa" }]);
});

test("the demo needs no account, and says that it is simulated", async () => {
  const project = createProject();
  await project.ok("init", "--demo");
  expect((await project.run("init")).code).toBe(2);
  expect((await project.run("status", "--check")).code).toBe(1);
  const { code, stdout, stderr } = await project.run("sync");
  expect([code, stderr]).toEqual([0, expect.stringContaining("simulated")]);
  expect(stdout).toMatch(/^tags +tags +succeeded +3 +1/m);
  expect((await project.run("status", "--check")).code).toBe(0);
  const counts = await project.run("sql", "select _generation_id, count(*) > 1000 as many from messages group by 1");
  expect(counts.stdout).toBe("_generation_id  many\n             0  true\n");
});

test("check, discover and a dry run create no warehouse", async () => {
  const { project, warehouse, messageRequests } = await sproutProject({
    streams: { messages: { load_strategy: "historical" } },
  });
  expect(await project.ok("check")).toMatchObject({
    source: "sprout customer 1001",
    notes: [expect.stringContaining("costs more")],
  });
  const [messages] = await project.ok("discover", "--stream", "messages");
  expect(messages).toMatchObject({ key: ["customer_profile_id", "guid"], cursor: "created_time" });
  expect(messages.columns).toContainEqual({ field: "from", name: "from", type: "json" });
  expect((await project.run("sync", "--dry-run")).stdout).toMatch(
    /reading from \S+Z to \S+Z[\s\S]*CREATE TABLE IF NOT EXISTS "messages"[\s\S]*COMMIT;/,
  );
  expect([existsSync(warehouse), messageRequests()]).toEqual([false, []]);
});

describe("a mistake gives one line, exit 2, and changes nothing", () => {
  test.for([
    ["a bad token", ["sync"], { token: "wrong-token-value" }, /Sprout refused the token \(401\)\. Create one/],
    ["a bad token in a refresh", ["refresh", "--retain"], { token: "wrong-token-value" }, /Sprout refused the token/],
    ["an unknown stream", ["sync", "--stream", "mesages"], {}, /no stream "mesages"\. Did you mean "messages"\?/],
    [
      "a mistyped key",
      ["sync"],
      { start_dat: "2026-01-01" },
      /connector\.yaml:\d+:\d+: .*start_dat is not a known key\. Did you mean "start_date"\?/,
    ],
    ["a bare refresh", ["refresh"], {}, /--retain rereads .* --remove rereads/],
    ["two modes", ["refresh", "--retain", "--remove"], {}, /cannot be used with/],
    ["a mistyped command", ["snyc"], {}, /Did you mean sync/],
    ["a future time", ["sync", "--as-of", "2999-01-01"], {}, /in the future/],
    ["a query that writes", ["sql", "create table t (a int)"], {}, /query failed/],
  ])("%s", async ([, args, settings, message]) => {
    const { project, source, warehouse } = await sproutProject();
    project.configure({ source: { ...source, config: { ...source.config, ...settings } } });
    const { code, stdout, stderr } = await project.run(...args);
    expect(stderr).toMatch(message);
    expect([code, stdout, stderr.trimEnd().split("\n").length, existsSync(warehouse)]).toEqual([2, "", 1, false]);
    expect(stderr).not.toContain("wrong-token-value");
  });
});

test("Ctrl-C commits the last checkpoint; a second run meanwhile is busy; the rerun resumes", async () => {
  const { project, simulator, guidsBefore } = await sproutProject({
    streams: { messages: { deduplication: { strategy: "none" } } },
  });
  const fault = simulator.inject({ when: isMessages, after: 2, hang: true });
  const first = project.start("sync", "--json");
  await fault.reached;
  expect(await project.run("sync")).toMatchObject({
    code: 4,
    stderr: expect.stringContaining("another run on this machine"),
  });

  const { code, stdout } = await first.kill("SIGINT");
  const [stopped] = JSON.parse(stdout).streams;
  expect([code, stopped.rows]).toEqual([1, 199]);
  expect(await project.value("select count(*) from messages")).toBe(199);
  const [resumed] = (await project.ok("sync")).streams;
  expect((await project.rows("select guid from messages order by 1")).flat()).toEqual(guidsBefore(resumed.position));
});

test("a failing stream is retried from its last commit, and holds no other stream back", async () => {
  const { project, simulator } = await sproutProject({ streams: { messages: {}, tags: {} } });
  simulator.inject({ when: isMessages, after: 1, times: Infinity, status: 500, body: `echo ${simulator.token}` });
  const { code, stdout, stderr } = await project.run("sync");
  expect([code, stdout]).toEqual([1, expect.stringMatching(/messages +failed +99[\s\S]*tags +succeeded/)]);
  const [job] = await project.ok("history", "--stream", "messages");
  expect(job.attempts.map(({ number, status, rows }) => [number, status, rows])).toEqual([
    [1, "failed", 99],
    [2, "failed", 0],
    [3, "failed", 0],
  ]);
  expect(job.error).toMatch(/answered 500 \(echo \*\*\*\)/);
  expect(stderr + readFileSync(join(project.directory, "state/ledger.sqlite"), "latin1")).not.toContain(
    simulator.token,
  );
});

test("a daily stream is fresh after a sync at any hour, and losing access to it is a failure", async () => {
  const { project, simulator } = await sproutProject({ streams: { profile_analytics: {} } });
  // Just before midnight in Pacific time, when its last whole day is oldest.
  const hour = new Date(Date.now() + DAY).setUTCHours(6, 50, 0, 0);
  const now = vi.spyOn(Date, "now").mockReturnValue(hour);
  onTestFinished(() => now.mockRestore());
  await sync({ config: project.config });
  expect((await status({ config: project.config })).streams).toMatchObject([{ stale: false }]);
  now.mockReturnValue(hour + 2 * DAY);
  expect((await status({ config: project.config })).streams).toMatchObject([{ stale: true }]);
  simulator.features.analytics = false;
  await expect(sync({ config: project.config })).rejects.toMatchObject({
    kind: "fatal",
    message: expect.stringContaining("does not cover it"),
  });
});

test("a DuckDB file that is open elsewhere is waited for, and then the run is busy", async () => {
  const { project, warehouse } = await sproutProject({ streams: { tags: {} } });
  await project.ok("sync");
  const holder = await DuckDBInstance.create(warehouse, { autoinstall_known_extensions: "false" });
  project.configure({ destination: { type: "duckdb", config: { lock_timeout: "200ms" } } });
  expect(await project.run("sync")).toMatchObject({ code: 4, stderr: expect.stringContaining(`PID ${process.pid}`) });

  project.configure({ destination: { type: "duckdb" } });
  const patient = project.start("sync");
  await patient.logged(/Waiting up to/);
  holder.closeSync();
  expect((await patient.exited).code).toBe(0);
});

test("a damaged ledger is set aside, and the position is kept", async () => {
  const { project } = await sproutProject({ streams: { messages: { overlap: 0 } } });
  const asOf = ago(DAY);
  await project.ok("sync", "--as-of", asOf);
  writeFileSync(join(project.directory, "state/ledger.sqlite"), "not a database ".repeat(500));
  const { code, stdout, stderr } = await project.run("sync", "--json", "--as-of", asOf);
  expect([code, JSON.parse(stdout).streams[0].rows, stderr]).toEqual([
    0,
    0,
    expect.stringContaining("ledger is damaged"),
  ]);
});

test("data cannot send control codes to the terminal", async () => {
  const { stdout } = await createProject({ source: { type: "sprout" } }).run(
    "sql",
    "select chr(27) || '[2J' || chr(10) || 'x' as text",
  );
  expect(stdout).toBe("text\n\\u001b[2J\\nx\n");
});

test.skipIf(process.platform !== "linux")("a terminal shows rate, share, time left and waits; clear asks", async () => {
  const { project, simulator } = await sproutProject({ streams: { messages: {} } });
  const onTerminal = (args, input) => {
    const env = { ...process.env, TERM: "xterm", NODE: process.execPath, COMMAND };
    const child = spawn("script", ["-qec", `"$NODE" "$COMMAND" ${args}`, "/dev/null"], { cwd: project.directory, env });
    child.stdin.write(input);
    return text(child.stdout);
  };
  simulator.inject({ when: isMessages, after: 2, status: 429, headers: { "retry-after": "1" } });
  const screen = await onTerminal("sync", "");
  expect(screen).toMatch(/messages: 199 rows read, [\d,]+\/s, \d+%, about \w+ left\r\nWaiting \w+ for the rate limit/);
  expect(await onTerminal("clear", "n\n")).toMatch(/This erases \d+ rows of messages[\s\S]*Nothing was erased/);
  expect(await onTerminal("clear", "y\n")).toContain("cleared messages");
});
