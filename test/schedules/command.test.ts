import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { generateDags } from "connector/scheduler";
import { expect, onTestFinished, test, vi } from "vitest";
import { connectors } from "../../packages/cli/src/registry.js";
import { createProject } from "../support/project.js";
import { startSprout } from "../support/sprout.js";
import { createWorld, schedules } from "./world.js";

async function startWebhook(statuses = []) {
  const posts = [];
  const server = createServer(async (request, response) => {
    posts.push(await json(request));
    response.writeHead(statuses.shift() ?? 200).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return { posts, url: `http://127.0.0.1:${server.address().port}/hooks/private-path` };
}

test("on the real clock, the scheduler syncs, transforms, and stops cleanly on SIGTERM", async () => {
  const { source } = await startSprout();
  const project = createProject(
    { source, streams: { messages: {} } },
    {
      schedules: { often: { cron: "* * * * * *" } },
      transformations: { models: { command: ["echo", "$HOME; built"], after: "main" } },
    },
  );
  const scheduler = project.start("schedule", "run");
  await scheduler.logged(/models: \$HOME; built\n.*models \S+ succeeded/s);
  expect((await scheduler.kill("SIGTERM")).code).toBe(0);
  expect(await project.value("select count(*) from messages")).toBeGreaterThan(0);
  expect((await project.run("schedule", "explain")).stdout).toMatch(
    /schedule often.*succeeded.*transformation models/s,
  );
});

test("a failed tick exits 1 and posts to its webhook, whose variable no other schedule needs", async () => {
  const { source, simulator } = await startSprout();
  const { url, posts } = await startWebhook([503]);
  const configured = {
    paged: { cron: "0 8 * * *", on_failure: `\${PAGER}` },
    off: { cron: "0 8 * * *", holidays: ["2025-06-02"] },
  };
  const project = createProject({ source, streams: { messages: {} } }, { schedules: configured });
  const skipped = await project.ok("schedule", "run", "off", "--once", "--as-of", "2025-06-02");
  expect(skipped).toMatchObject({ tick: "2025-06-02T08:00:00Z", status: "skipped", cause: "holiday" });
  await expect(schedules.runOnce({ config: project.config, name: "paged" })).rejects.toThrow("PAGER is not set");

  project.write(".env", `PAGER=${url}`);
  simulator.inject({ status: 400, times: Infinity });
  const { code, stdout, stderr } = await project.run("schedule", "run", "paged", "--once");
  expect(code).toBe(1);
  expect(posts).toMatchObject(Array(2).fill({ event: "failed", schedule: "paged", connection: "main" }));
  expect(stdout + stderr).not.toContain("private-path");
});

test("an orchestrated run stops when its caller goes away", async () => {
  const { source, simulator } = await startSprout();
  const project = createProject({ source, streams: { messages: {} } }, { schedules: { s: { cron: "@daily" } } });
  const fault = simulator.inject({ hang: true });
  const run = project.start("schedule", "run", "s", "--once", "--orchestrated", "--json");
  await fault.reached;
  run.child.stdin.end();
  const { code, stdout } = await run.exited;
  expect([code, JSON.parse(stdout).status]).toEqual([1, "interrupted"]);
});

test("a tick whose process is killed shows as interrupted, and blocks no other", async () => {
  const { source, simulator } = await startSprout();
  const project = createProject({ source, streams: { tags: {} } }, { schedules: { s: { cron: "@daily" } } });
  const fault = simulator.inject({ hang: true });
  const killed = project.start("schedule", "run", "s", "--once", "--as-of", "1h");
  await fault.reached;
  const options = { config: project.config, connectors, name: "s" };
  expect(await schedules.runOnce(options)).toMatchObject([{ tick: { cause: "still_running" } }]);
  await killed.kill();
  await schedules.runOnce(options);
  const [{ ticks }] = await schedules.explain(options);
  expect(ticks.map(({ status }) => status)).toEqual(["succeeded", "skipped", "interrupted"]);
});

test("init writes the two weekday syncs and a weekly backfill, which preview lists with no token", async () => {
  const project = createProject();
  await project.ok("init");
  const { stdout } = await project.run("schedule", "preview", "--as-of", "2027-01-08T20:00Z", "--count", "3");
  expect(stdout.split("\n").slice(1, -1)).toEqual([
    "Fri 2027-01-08 17:00  America/New_York  evening    sync Fri 2027-01-08 07:00 to Fri 2027-01-08 16:30",
    "Sun 2027-01-10 03:00  America/New_York  reconcile  backfill --since 30d",
    "Mon 2027-01-11 08:00  America/New_York  morning    sync Fri 2027-01-08 16:00 to Mon 2027-01-11 07:30",
  ]);
});

test("a transformation's timeout stops what its script started", async () => {
  const script = "mkfifo pipe; sleep 300 > pipe & wait";
  const transformations = { models: { command: ["sh", "-c", script], after: "a", timeout: "1m" } };
  const world = createWorld("2025-06-02T00:00", { transformations });
  const outcomes = schedules.runOnce({ ...world.options, name: "models" });
  const pipe = join(world.directory, "pipe");
  await vi.waitUntil(() => existsSync(pipe), 30_000);
  const reader = await open(pipe);
  world.clock.set(world.time("00:01"));
  expect(await outcomes).toMatchObject([{ tick: { status: "failed", reason: expect.stringContaining("timeout") } }]);
  // The pipe ends only when its writer has gone.
  expect(await reader.readFile("utf8")).toBe("");
  await reader.close();
});

const one = (settings) => ({ schedules: { s: { cron: "0 8 * * *", ...settings } } });
const models = (after) => ({ command: ["true"], after });

test.each([
  [one({ cron: "0 8 * *" }), "cron must have five fields"],
  [one({ cron: "61 8 * * *" }), "is not a cron expression: Invalid value for minute: 61"],
  [one({ cron: "0 0 30 2 *" }), "never comes"],
  [one({ timezone: "New York" }), "must be a time zone"],
  [one({ holidays: ["US-XX"] }), '"US-XX" is neither a date'],
  [one({ holidays: ["2027-02-30"] }), '"2027-02-30" is neither a date'],
  [one({ data_days: ["monday"] }), 'Did you mean "mon"?'],
  [one({ streams: ["event"] }), 'Did you mean "events"?'],
  [one({ connection: "b" }), 'there is no connection "b"'],
  [one({ slaa: "1h" }), 'Did you mean "sla"?'],
  [one({ run: "clear --yes" }), "must be sync, or a refresh or backfill"],
  [one({ run: "refresh" }), "needs either --retain or --remove"],
  [one({ run: "refresh --remove --keep 2" }), "'--keep <n>' cannot be used with option '--remove'"],
  [one({ run: "refresh --retain --keep 0" }), "It must be at least 1"],
  [one({ run: "refresh --abandon" }), "unknown option '--abandon'"],
  [one({ run: "backfill --since 30d --help" }), "unknown option '--help'"],
  [one({ run: "backfill --remove" }), "required option '--since <time>'"],
  [one({ run: "backfill --since soon" }), '"soon" is not a time'],
  [one({ on_failure: "ftp://example.com" }), "must be a URL"],
  [{ ...one({}), transformations: { x: models(["a", "y"]), y: models("x") } }, "a cycle: x after y after x"],
  [{ ...one({}), transformations: { x: models("c") } }, 'no connection or transformation "c"'],
  [{ ...one({}), transformations: { a: models("a") } }, "has the name of a connection"],
  [{ ...one({}), transformations: { x: { command: "dbt build", after: "a" } } }, "such as [dbt, build]"],
])("a mistake is refused with its position before anything runs: %#", async (configured, message) => {
  const world = createWorld("2025-06-02T09:00", configured);
  const error = await schedules.runOnce({ ...world.options, name: "s" }).catch((thrown) => thrown);
  expect(error).toMatchObject({ kind: "config", message: expect.stringContaining(message) });
  expect(error.message).toMatch(/connector\.yaml:1:\d+: .*$/);
  expect(world.reads).toEqual([]);
});

test.each([
  ["2025-06-03", "is in the future"],
  ["2025-06-01", "has had no tick on 2025-06-01"],
])("--as-of %s is refused", async (asOf, message) => {
  const world = createWorld("2025-06-02T09:00", one({ cron: "0 8 * * 1-5" }));
  await expect(schedules.runOnce({ ...world.options, name: "s", asOf })).rejects.toThrow(message);
});

test("DAG files hold no secret, stay in their folder, and replace only their own kind", async () => {
  const secrets = { on_failure: "https://example.com/s3cret", cron: "0 8 * * *" };
  const project = createProject(
    { source: { type: "sprout", config: { token: `\${UNSET_TOKEN}` } } },
    {
      schedules: { "../up": secrets, "..\\up": secrets },
      transformations: { models: { command: ["dbt", "--password=s3cret"], after: "main" } },
    },
  );
  const out = join(project.directory, "dags");
  const generate = () => generateDags({ config: project.config, out, prefix: "connector", command: ["connector"] });
  const { dags } = await generate();
  expect(readdirSync(out)).toHaveLength(3);
  for (const { file } of dags) expect(readFileSync(file, "utf8")).not.toContain("s3cret");

  project.write("dags/connector_gone.py", readFileSync(dags[0].file));
  expect((await generate()).notes).toEqual([expect.stringContaining("connector_gone.py matches no schedule")]);
  writeFileSync(dags[0].file, "# mine");
  await expect(generate()).rejects.toThrow("was not written by connector");
});

test("a cron that Airflow would read differently is refused", async () => {
  const { config } = createWorld("2025-06-02T09:00", one({ cron: "0 0 8 * * *" })).options;
  const options = { config, out: `${config}.dags`, prefix: "connector", command: ["connector"] };
  await expect(generateDags(options)).rejects.toThrow("standard cron expression of five fields");
});
