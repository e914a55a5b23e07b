import { execFile, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { clear, refresh, status, sync } from "connector";
import fc from "fast-check";
import pg from "pg";
import { expect, test, vi } from "vitest";
import { record, scriptedProject, state } from "../protocol/support.js";
import { onEachDestination, onPostgres, postgresCluster, snowflakeEmulator } from "../support/destinations.js";
import { times } from "../support/json-project.js";
import { COMMAND, createProject } from "../support/project.js";
import { ago, HOUR, startSprout } from "../support/sprout.js";
import { scaled, seed, UNLIMITED } from "./settings.js";

const APPENDING = { deduplication: { strategy: "none" } };
const KILLS = { duckdb: 180, postgres: 90, snowflake: 30 };
const isMessages = ({ path }) => path.endsWith("/messages");
const shares = (count) => fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: count }).map((each) => each / 1000);

/** About 1,000 messages, committed every 200. `expectExact` also looks for anything that a run has left behind. */
async function setUp(destination, settings) {
  const { simulator, source, guidsBefore } = await startSprout({
    messagesPerDay: 35,
    latencyMs: 15,
    now: (
      (then) => () =>
        then
    )(Date.now() - HOUR),
  });
  const project = createProject({
    source,
    destination: destination.fresh(),
    streams: { messages: settings },
    commit: { rows: 200 },
    retry: { attempts: 8, backoff: "50ms" },
  });
  const expectExact = async () => {
    const newest = "select guid from messages where _generation_id = (select max(_generation_id) from messages)";
    expect((await project.rows(newest)).flat().sort()).toEqual(guidsBefore(ago(0)));
    expect(
      await project.value(
        "select count(*) from information_schema.tables where table_schema = current_schema() and lower(table_name) like '%tmp%'",
      ),
    ).toBe(0);
    expect(readdirSync(join(project.directory, "state/spool"))).toEqual([]);
    if (destination.name === "snowflake") expect(await snowflakeEmulator().stagedFiles()).toEqual([]);
  };
  return { simulator, project, config: project.config, expectExact };
}

/** The command, and how long it works once it has made its first request. */
async function startWorking(project, simulator, args) {
  simulator.requests.length = 0;
  const run = project.start(...args);
  await vi.waitUntil(() => simulator.requests.length > 0, { interval: 2, timeout: 60_000 });
  return run;
}

onEachDestination("real faults", (destination) => {
  test.for([
    ["merged", {}],
    ["appended", APPENDING],
  ])("kill -9 at random instants, on a %s stream", UNLIMITED, async ([, settings]) => {
    const { simulator, project, config, expectExact } = await setUp(destination, settings);
    const timed = await startWorking(project, simulator, ["sync"]);
    const started = Date.now();
    await timed.exited;
    const duration = Date.now() - started;

    const wanted = scaled(KILLS[destination.name] / 2);
    let kills = 0;
    for (const [round, share] of shares(wanted * 5).entries()) {
      const mode = [undefined, "retain", "remove"][round % 3];
      if (!mode) await clear({ config });
      simulator.deleteMessage(simulator.messages()[round].guid);
      const before = await project.value("select count(*) from messages");
      const run = await startWorking(project, simulator, mode ? ["refresh", `--${mode}`] : ["sync"]);
      await sleep(share * duration * 1.2);
      if ((await run.kill()).code === null) kills++;
      const [{ unfinished }] = (await status({ config })).streams;
      if (mode === "remove" && unfinished) expect(await project.value("select count(*) from messages")).toBe(before);
      await (mode ? refresh({ config, mode }) : sync({ config }));
      await expectExact();
      if (kills === wanted) break;
    }
    expect(kills).toBe(wanted);
  });

  test("connections cut in mid-body", UNLIMITED, async () => {
    const { simulator, project, expectExact } = await setUp(destination, APPENDING);
    const cuts = shares(1000).map((share) => share < 0.6);
    simulator.inject({ when: (request) => isMessages(request) && cuts.pop(), times: Infinity, cut: true });
    await project.ok("sync");
    await expectExact();
    expect(1000 - cuts.length).toBeGreaterThan(15);
  });

  const canMount = spawnSync("unshare", ["-rm", "true"]).status === 0;
  test.skipIf(!canMount)("a full disk under the spool", UNLIMITED, async () => {
    const { project, expectExact } = await setUp(destination, APPENDING);
    project.configure({ retry: { attempts: 2, backoff: "50ms" } });
    mkdirSync(join(project.directory, "state/spool"), { recursive: true });
    const withSpoolOf = (size) => {
      const script = 'mount -t tmpfs -o "size=$1" none state/spool && exec "$2" "$3" sync';
      return promisify(execFile)("unshare", ["-rm", "sh", "-c", script, "sh", size, process.execPath, COMMAND], {
        cwd: project.directory,
      }).catch((error) => error);
    };
    expect(await withSpoolOf("16k")).toMatchObject({ code: 1, stderr: expect.stringContaining("no space left") });
    // Room for one page but not for a commit's worth: it may fail, but only after what it could commit.
    // Snowflake can commit nothing from a full disk, since an upload needs room for a compressed copy.
    const said = destination.name === "snowflake" ? /no space left/ : /committed[\s\S]*no space left/;
    expect((await withSpoolOf("100k")).stderr).toMatch(said);
    await project.ok("sync");
    await expectExact();
  });

  test("a ledger that is corrupted anywhere", UNLIMITED, async () => {
    const { project, config, expectExact } = await setUp(destination, APPENDING);
    const ledger = join(project.directory, "state/ledger.sqlite");
    await sync({ config });
    for (const share of shares(scaled(20))) {
      const bytes = readFileSync(ledger);
      const page = Math.floor((share * bytes.length) / 4096) * 4096;
      writeFileSync(ledger, bytes.fill(0xa5, page, page + 600));
      await sync({ config });
      await expectExact();
    }
    expect(existsSync(`${ledger}.corrupt`)).toBe(true);
  });
});

onPostgres("real faults", (destination) => {
  test("the server restarts in mid-commit", UNLIMITED, async () => {
    const { project, config, expectExact } = await setUp(destination, APPENDING);
    await sync({ config });
    for (let round = 0; round < scaled(10); round++) {
      await clear({ config });
      // Holding the table stops the commit after it has replaced the token and staged its rows.
      const holder = new pg.Client(postgresCluster().url).on("error", () => {});
      await holder.connect();
      const { schema } = /schema: (?<schema>\w+)/.exec(readFileSync(config, "utf8")).groups;
      await holder.query(`BEGIN; LOCK TABLE ${schema}.messages IN SHARE MODE`);
      const run = project.start("sync");
      await vi.waitUntil(async () => (await holder.query("SELECT 1 FROM pg_locks WHERE NOT granted")).rowCount > 0, {
        timeout: 60_000,
      });
      await postgresCluster().restart();
      expect((await run.exited).stderr).toContain("trying again");
      await sync({ config });
      await expectExact();
    }
  });
});

test.skipIf(process.platform !== "linux")(
  "kill -9 at random instants leaves no child process and no private file",
  UNLIMITED,
  async () => {
    const stream = {
      name: "a",
      json_schema: { properties: { id: { type: "integer" } } },
      supported_sync_modes: ["incremental"],
      source_defined_cursor: true,
    };
    const project = scriptedProject("airbyte", [stream], { streams: { a: APPENDING } });
    const privateFolder = join(project.directory, "tmp");
    mkdirSync(privateFolder);
    project.env.TMPDIR = privateFolder;
    const runsHere = (pid) => {
      try {
        return readFileSync(`/proc/${pid}/environ`, "latin1").includes(privateFolder);
      } catch {
        return false;
      }
    };
    for (const share of shares(scaled(30))) {
      project.play({ lines: [...times(100, (id) => record("a", { id })), state("a", { id: 100 })], hang: true });
      const run = project.start("sync");
      await sleep(200 + share * 800);
      await run.kill();
      await vi.waitFor(
        () => expect([readdirSync("/proc").filter(runsHere), readdirSync(privateFolder)]).toEqual([[], []]),
        { timeout: 20_000 },
      );
    }
  },
);
