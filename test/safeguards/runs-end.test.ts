import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { open } from "node:fs/promises";
import type { Socket } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import Database from "better-sqlite3";
import { sync } from "connector";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { endWhenDrained } from "../../packages/subprocess/src/end-when-drained.js";
import { record, state, toLines } from "../protocol/support.js";
import { createWorld } from "../schedules/world.js";
import { createJsonProject } from "../support/json-project.js";
import { hasPython } from "../support/peers.js";
import { COMMAND, createProject, type Project } from "../support/project.js";

const here = (name: string) => fileURLToPath(new URL(name, import.meta.url));
const DAY = 86_400_000;
const RECORD_ALERT = ["sh", "-c", "cat >> alerts"];

const unruly = (fault: string, more = {}) => ({
  source: { type: here("unruly-source.ts"), config: { fault, ...more } },
  streams: { items: {} },
});
const textOf = ({ directory }: Project, name: string) => readFileSync(join(directory, name), "utf8");
const appears = ({ directory }: Project, name: string) =>
  vi.waitUntil(() => existsSync(join(directory, name)), { timeout: 60_000 });
const ids = async (project: Project) => (await project.rows("select id from items order by 1")).flat();

describe("attempts", () => {
  test.for([
    ["its last record", "merges"],
    ["its last record", "appends"],
    ["it with the time of reading", "merges"],
    ["it with the time of reading", "appends"],
    ["it with the time as its cursor", "merges"],
    ["a shuffled overlap", "appends"],
    ["only what has just arrived", "merges"],
  ])("a failing tap that sends %s, into a table that %s, is given up", async ([sends, write]) => {
    const project = createProject({
      source: {
        type: "singer",
        command: [process.execPath, here("circling-tap.js")],
        config: { sends, key: write === "merges" ? ["id"] : [] },
      },
      streams: { items: write === "merges" ? {} : { deduplication: { strategy: "none" } } },
    });
    const { code, stderr } = await project.run("sync");
    expect([code, stderr]).toEqual([1, expect.stringContaining("exited with 1")]);
    // The first read makes headway and two then fail. It takes one more to learn a whole overlap.
    expect(textOf(project, "reads").length).toBe(sends.includes("overlap") ? 4 : 3);
  });

  test("a source that fails after each of its pages is retried at once, to the end", async () => {
    const project = createProject({ ...unruly("every page"), retry: { attempts: 1, backoff: "1h" } });
    expect((await project.ok("sync")).streams).toMatchObject([{ rows: 40, attempts: 41 }]);
  });

  test("windows that hold nothing are headway too", async () => {
    const project = createProject({ ...unruly("every other window"), retry: { attempts: 1 } });
    expect((await project.ok("sync")).streams[0].attempts).toBeGreaterThan(2);
  });
});

describe("a source that ignores its signal", () => {
  test.for([
    ["connect", "sync"],
    ["describe", "discover"],
    ["identity", "sync"],
    ["partitions", "sync"],
    ["empty pages", "sync"],
    ["bare empty pages", "sync"],
    ["check", "check"],
    ["read", "read"],
    ["read", "test"],
  ])("in %s is left behind by %s at SIGTERM", async ([fault, command]) => {
    const project = createProject(unruly(fault));
    const run = project.start(command);
    await appears(project, "hanging");
    expect((await run.kill("SIGTERM")).code).toBe(1);
  });

  test("is stopped at the schedule's timeout, with its checkpoint committed and the alert sent", async () => {
    const schedules = { s: { cron: "@daily", timeout: "3s", on_failure: RECORD_ALERT } };
    const project = createProject(unruly("read"), { schedules });
    const run = project.start("schedule", "run", "s", "--once");
    expect((await run.exited).code).toBe(1);
    expect(JSON.parse(textOf(project, "alerts"))).toMatchObject({
      event: "failed",
      reason: expect.stringContaining("timeout"),
    });
    // On a slow machine the timeout may come before the read.
    if (run.output.stderr.includes("hanging")) expect(await ids(project)).toEqual([1]);
  });

  test("is stopped by the library's signal, which commits its checkpoint and frees its stream", async () => {
    const project = createProject(unruly("read", { holdsTimer: false }));
    const stop = new AbortController();
    const onEvent = ({ message }) => message === "hanging" && stop.abort();
    await expect(sync({ config: project.config, signal: stop.signal, onEvent })).rejects.toThrow("stopped on request");
    expect(await ids(project)).toEqual([1]);
    project.configure(unruly("none"));
    await project.ok("sync");
  });

  test("in a finally block does not hide why the run failed", async () => {
    const { code, stderr } = await createProject(unruly("finally")).run("sync");
    expect([code, stderr]).toEqual([1, expect.stringContaining("is not an object")]);
  });

  test("in its clean-up leaves a finished load a success", async () => {
    const run = createProject(unruly("onClose")).start("sync");
    await run.logged(/hanging/);
    expect((await run.kill("SIGINT")).code).toBe(0);
  });

  test("is still given the time to store a token that it is renewing", async () => {
    const project = createProject(unruly("renewal"), { credentials_dir: "credentials" });
    const run = project.start("sync");
    await run.logged(/hanging/);
    expect((await run.kill("SIGTERM")).code).toBe(1);
    const files = readdirSync(join(project.directory, "credentials")).filter((name) => name.endsWith(".json"));
    expect(files.map((name) => textOf(project, join("credentials", name)))).toEqual(['"rotated"']);
  });

  test.for(["connect", "describe", "read"])("and is stuck in %s, with nothing to wait for, fails", async (fault) => {
    const project = createProject(unruly(fault, { holdsTimer: false }));
    const { code, stderr } = await project.run("sync");
    expect([code, stderr]).toEqual([1, expect.stringContaining("the source is stuck")]);
    if (fault === "read") expect(await ids(project)).toEqual([1]);
  });
});

describe("a tap that leaves a detached process", () => {
  const leaving = (config: object) => {
    const project = createProject({
      source: { type: "singer", command: [process.execPath, here("leaving-tap.js")], config, timeout: "20s" },
      streams: { items: {} },
      retry: { attempts: 1 },
    });
    onTestFinished(() => {
      for (const pid of textOf(project, "left").trim().split("\n")) spawnSync("kill", [pid]);
    });
    return project;
  };

  test("on its stdout fails, since that process may have records to send", async () => {
    const { code, stderr } = await leaving({ holds: "stdout", script: "exec sleep 300", code: 0 }).run("sync");
    expect([code, stderr]).toEqual([1, expect.stringContaining("a process that it left holds its output")]);
  });

  test("loses none of the records that a filter in its own group passes on after its exit", async () => {
    const project = leaving({ holds: "", script: "true", code: 0 });
    const filtered = '[[ "$*" == *--discover* ]] || exec > >(output=$(cat); sleep 0.3; echo "$output"); exec "$@"';
    const command = ["bash", "-c", filtered, "bash", process.execPath, here("leaving-tap.js")];
    project.configure({ source: { type: "singer", command, config: { holds: "", script: "true", code: 0 } } });
    await project.ok("sync");
    expect(await project.value("select count(*) from items")).toBe(20_000);
  });

  test.for(["exec sleep 300", "trap '' PIPE; while sleep 0.1; do echo alive >&2; done"])(
    "on its stderr (%s) is read whole, and the run ends",
    async (script) => {
      const project = leaving({ holds: "stderr", script, code: 0 });
      await project.ok("sync");
      expect(await project.value("select count(*) from items")).toBe(20_000);
    },
  );

  test("loses nothing to a reader that is slower than its exit", async () => {
    const script = "sleep 300 & for part in 1 2 3 4 5; do head -c 30000 /dev/zero; done";
    const child = spawn("sh", ["-c", script], { detached: true });
    onTestFinished(() => void process.kill(-child.pid));
    child.stdout.on("readable", () => {});
    await once(child, "exit");
    const ended = endWhenDrained(child.stdout as Socket);
    await sleep(1500);
    let size = 0;
    for await (const chunk of child.stdout) size += chunk.length;
    expect([size, await ended]).toEqual([150_000, true]);
  });

  test("and fails is reported with its last words", async () => {
    const { code, stderr } = await leaving({ holds: "stdout stderr", script: "exec sleep 300", code: 3 }).run("sync");
    expect([code, stderr]).toEqual([1, expect.stringContaining("exited with 3: goodbye")]);
  });
});

describe("a transformation", () => {
  const transforming = (script: string) =>
    createProject(unruly("none"), { transformations: { models: { command: ["sh", "-c", script], after: "main" } } });

  test("gets SIGTERM when its scheduler is killed, and SIGKILL ends what ignores that", async () => {
    const project = transforming(
      "mkfifo pipe; trap 'touch told; exit' TERM; (trap '' TERM; exec sleep 100 > pipe) & wait",
    );
    const run = project.start("schedule", "run", "models", "--once");
    await appears(project, "pipe");
    const reader = await open(join(project.directory, "pipe"));
    await run.kill();
    let hasEnded = false;
    // The pipe ends only when its writer has gone.
    void reader.readFile().then(() => {
      hasEnded = true;
      return reader.close();
    });
    await vi.waitUntil(() => hasEnded, { timeout: 60_000 });
    await appears(project, "told");
  });

  test("that ends by itself keeps what it left in the background", async () => {
    const project = transforming("(sleep 2; touch late) >/dev/null 2>&1 &");
    await project.ok("schedule", "run", "models", "--once");
    await appears(project, "late");
  });

  test("whose program is missing says so", async () => {
    const transformations = { models: { command: ["./absent"], after: "main" } };
    const { code, stderr } = await createProject(unruly("none"), { transformations }).run(
      ...["schedule", "run", "models", "--once"],
    );
    expect([code, stderr]).toEqual([1, expect.stringContaining("a program is missing")]);
  });
});

describe("when its reader leaves", () => {
  test.for([
    ["chatter", 0, 30],
    ["finally", 1, 1],
  ])("a sync (%s) goes on to its own exit code, %i", async ([fault, code, rows]) => {
    const project = createProject(unruly(fault));
    const run = project.start("sync");
    run.child.stdout.destroy();
    run.child.stderr.destroy();
    expect([(await run.exited).code, (await ids(project)).length]).toEqual([code, rows]);
  });

  test("airbyte write loads the rest of its input", async () => {
    const project = createProject({
      ...unruly("none"),
      destination: { type: "duckdb", config: { path: "out.duckdb" } },
    });
    const stream = { name: "items", json_schema: { properties: { id: { type: "integer" } } } };
    project.write("catalog.json", JSON.stringify({ streams: [{ stream, destination_sync_mode: "append" }] }));
    project.write("config.json", JSON.stringify({ path: "out.duckdb" }));
    const run = project.start(
      ..."airbyte write --destination duckdb --config config.json --catalog catalog.json".split(" "),
    );
    run.child.stdout.destroy();
    run.child.stderr.destroy();
    const pages = [1, 2, 3].flatMap((id) => ["a stray line", record("items", { id }), state("items", { id })]);
    run.child.stdin.end(toLines(pages));
    expect([(await run.exited).code, await ids(project)]).toEqual([0, [1, 2, 3]]);
  });

  test.skipIf(!hasPython("a closed terminal"))("a sync outlives its terminal", async () => {
    const project = createProject(unruly("chatter"));
    const closeTerminal = `
import os, pty, sys
pid, terminal = pty.fork()
if pid == 0: os.execv(sys.argv[1], sys.argv[1:])
os.read(terminal, 1)
os.close(terminal)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))`;
    const child = spawn("python3", ["-c", closeTerminal, process.execPath, COMMAND, "sync"], {
      cwd: project.directory,
    });
    onTestFinished(() => void child.kill());
    expect([(await once(child, "exit"))[0], (await ids(project)).length]).toEqual([0, 30]);
  });
});

test("the ledger forgets old runs, but not a stream's last sync, and transformations go on", async () => {
  const project = createProject(unruly("none"), {
    schedules: { s: { cron: "@daily" } },
    transformations: { models: { command: ["true"], after: "main" } },
  });
  await project.ok("sync");
  const ledger = new Database(join(project.directory, "state/ledger.sqlite"));
  onTestFinished(() => void ledger.close());
  const insert = (table: string, row: object) =>
    ledger
      .prepare(`INSERT INTO ${table} (${Object.keys(row)}) VALUES (${Object.keys(row).fill("?")})`)
      .run(Object.values(row));
  const column = (sql: string) => ledger.prepare(sql).pluck().all();
  ledger.transaction(() => {
    for (let age = 690; age > 0; age--) {
      const at = Date.now() - age * DAY;
      const run = { connection: "main", status: "succeeded", startedAt: new Date(at).toISOString() };
      insert("jobs", { ...run, id: `${age}`, command: "sync", pid: 1 });
      insert("attempts", { ...run, job: `${age}`, stream: age >= 680 ? "rare" : "items", number: 1 });
      insert("ticks", { name: "s", at, status: "succeeded" });
      insert("alerts", { name: "s", at, event: "sla_missed" });
      insert("recent_requests", { budget: "api", number: age, sentAt: at });
      insert("monthly_requests", { budget: "api", month: `${1600 + age}-01`, requests: 1 });
    }
  })();

  for (const name of ["models", "s"]) await project.ok("schedule", "run", name, "--once");
  // The latest 200, and the 400 days before them.
  const oldJobs = column("SELECT id FROM jobs WHERE length(id) = 3 AND id > '601'");
  expect([oldJobs, column("SELECT job FROM attempts WHERE length(job) = 3 AND job > '601'")]).toEqual([
    ["680"],
    ["680"],
  ]);
  for (const table of ["jobs", "attempts", "ticks", "alerts", "recent_requests"])
    expect(Math.abs(column(`SELECT COUNT(*) FROM ${table}`)[0] - 600), table).toBeLessThan(5);
  expect(column("SELECT COUNT(*) FROM monthly_requests")).toEqual([24]);
  expect(await project.ok("schedule", "explain", "models")).toMatchObject([
    { ticks: Array(2).fill({ status: "succeeded" }), waitingFor: ["main"] },
  ]);
});

test.for(["is restarted", "keeps running"])(
  "after a clock that was a year ahead, a scheduler that %s goes on",
  async (how) => {
    const project = createProject(unruly("none"), {
      schedules: { s: { cron: "* * * * * *" } },
      transformations: { models: { command: ["true"], after: "main" } },
    });
    const setAhead = (ahead: number) => renameSync(project.write("next", `${ahead}`), join(project.directory, "ahead"));
    const succeeded = (name: string, time: number) =>
      new RegExp(`^${name} ${new Date(time).toISOString().slice(0, 4)}\\S+ succeeded`, "m");
    project.env.NODE_OPTIONS = `--import=${new URL("../support/shifted-clock.js", import.meta.url)}`;
    setAhead(366 * DAY);
    let scheduler = project.start("schedule", "run");
    await scheduler.logged(succeeded("models", Date.now() + 366 * DAY));
    if (how === "is restarted") await scheduler.kill();
    setAhead(0);
    if (how === "is restarted") scheduler = project.start("schedule", "run");
    for (const name of ["s", "models"]) await scheduler.logged(succeeded(name, Date.now()));
    await scheduler.kill("SIGTERM");
    for (const { ticks } of await project.ok("schedule", "explain"))
      expect(Date.parse(ticks[0].tick)).toBeLessThan(Date.now());
  },
);

test("a tick that ran early, by a clock that was ahead, runs again when its time comes", async () => {
  const world = createWorld("2025-06-03T07:00", { schedules: { s: { cron: "0 8 * * *" } } });
  await world.run(({ until }) => until("09:00"));
  world.clock.set(world.time("2025-06-02T07:00"));
  const logged = [];
  world.options.onEvent = ({ message }) => logged.push(message);
  await world.run(({ until }) => until("09:00"));
  expect(logged).toEqual(expect.arrayContaining(["02", "03"].map((day) => `s 2025-06-${day}T08:00:00Z: succeeded`)));
});

test("a stop that comes just after the timeout does not swallow its alert", async () => {
  const world = createWorld("2025-06-02T07:59", {
    schedules: { s: { cron: "0 8 * * *", timeout: "1m", on_failure: RECORD_ALERT } },
  });
  world.onRead = () => new Promise(() => {});
  await world.run(async ({ pass }) => {
    await pass("08:00");
    await vi.waitUntil(() => world.reads.length > 0, 60_000);
    await pass("08:01");
    await vi.waitUntil(() => world.reads[0].signal.aborted, 60_000);
  });
  expect(world.alerts()).toMatchObject([{ event: "failed" }]);
});

test("a signal between a refresh's last commit and its swap ends the run", { timeout: 15_000 }, async () => {
  const project = createJsonProject({ fields: { id: "integer" }, key: ["id"], records: [{ id: 1 }] });
  const stop = new AbortController();
  const onEvent = ({ type }) => type === "committed" && stop.abort();
  await expect(sync({ config: project.config, signal: stop.signal, onEvent })).rejects.toThrow("stopped on request");
  await project.ok("sync");
  expect(await project.value("select count(*) from items")).toBe(1);
});
