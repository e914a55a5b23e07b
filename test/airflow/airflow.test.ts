import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { history, query } from "connector";
import { explain, preview } from "connector/scheduler";
import { type Simulator, startSimulator } from "connector/sprout-simulator";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { hasPostgres, hasPython } from "../support/peers.js";
import { startPostgres } from "../support/postgres.js";
import { COMMAND } from "../support/project.js";
import { ago, DAY, HOUR } from "../support/sprout.js";
import { DISTANT_CRON, eventually, startAirflow } from "./cluster.js";

const AWKWARD = `-a '"\\ """ {{ 7 * 7 }} {% x %} $(touch marker) \`touch marker\`; é😀`;
const HOLIDAY = ago(3 * DAY).slice(0, 10);
const TICK = ago(2 * HOUR);
const isMessages = ({ path }) => path.endsWith("/messages");

describe.skipIf(!hasPython("Airflow") || !hasPostgres("Airflow"))("in a real Airflow", { timeout: 300_000 }, () => {
  const home = mkdtempSync(join(tmpdir(), "connector-airflow-"));
  const directory = join(home, AWKWARD);
  const config = join(directory, "connector.yaml");
  const cleanUps: (() => unknown)[] = [() => rmSync(home, { recursive: true, force: true })];
  const sprouts: Record<string, Simulator> = {};
  const dag: Record<string, string> = {};
  let airflow: Awaited<ReturnType<typeof startAirflow>>;

  const linesOf = (file: string) =>
    existsSync(join(directory, file)) ? readFileSync(join(directory, file), "utf8").trim().split("\n") : [];
  const alertsOf = (name: string) =>
    linesOf("alerts")
      .map((line) => JSON.parse(line))
      .filter(({ schedule }) => schedule === name);

  async function connection(name: string) {
    const since = ago(20 * DAY);
    const sprout = await startSimulator({ since, requestsPerMinute: Infinity, seededChanges: false });
    sprouts[name] = sprout;
    cleanUps.push(sprout.close);
    const { token, url: base_url } = sprout;
    return {
      source: { type: "sprout", config: { token, base_url, start_date: since, requests_per_minute: 100_000 } },
      destination: { type: "duckdb", config: { path: join(home, `${name}.duckdb`) } },
      streams: { messages: { deduplication: { strategy: "none" } } },
    };
  }

  async function expectExactTable(connection: string) {
    const end = Date.parse(TICK) - HOUR / 2;
    const sent = sprouts[connection].messages().filter(({ created_time }) => Date.parse(created_time) < end);
    const { rows } = await query({ config, connection, sql: "select guid from messages" });
    expect(rows.flat().sort()).toEqual(sent.map(({ guid }) => guid).sort());
  }

  beforeAll(async () => {
    const on_failure = ["sh", "-c", "cat >> alerts"];
    const common = { cron: DISTANT_CRON, on_failure, airflow: { retries: 1, retry_delay: "1s" } };
    const connections = {};
    for (const name of ["social", "flaky", "stuck"]) connections[name] = await connection(name);
    const schedules = {
      [AWKWARD]: { ...common, connection: "social", sla: "1h" },
      flaky: { ...common, connection: "flaky" },
      stuck: { ...common, connection: "stuck", timeout: "15s" },
      holiday: { ...common, connection: "social", holidays: [HOLIDAY] },
      // A task in a pool that does not exist is never started.
      starved: { connection: "social", cron: "* * * * *", sla: "5s", on_failure, airflow: { pool: "none" } },
      morning: { connection: "social", cron: "0 8 * * 1-5", timezone: "america/new_york" },
      early: { connection: "social", cron: "30 1 * * *", timezone: "America/Chicago" },
      gap: { connection: "social", cron: "30 2 * * *", timezone: "America/Chicago" },
    };
    const command = ["sh", "-c", 'printf "%s\\n" "$0" >> models', AWKWARD];
    const transformations = { models: { command, after: ["social", "flaky"] } };
    mkdirSync(directory);
    writeFileSync(config, stringify({ state_dir: "../state", connections, schedules, transformations }));
    const generate = [COMMAND, "airflow", "generate", `--config=${config}`, "--out", join(home, "dags"), "--json"];
    for (const { name, dagId } of JSON.parse(execFileSync(process.execPath, generate, { encoding: "utf8" })).dags)
      dag[name] = dagId;

    const postgres = await startPostgres();
    cleanUps.push(postgres.stop);
    airflow = await startAirflow(home, postgres.url);
    cleanUps.push(airflow.stop);
  });

  afterAll(async () => {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  });

  test.concurrent("a retry resumes the same job, and a transformation follows both of its connections", async () => {
    await airflow.setPaused(dag.models, false);
    await airflow.trigger(dag[AWKWARD], TICK);
    expect(await airflow.finished(dag[AWKWARD])).toMatchObject({ state: "success", try_number: 1 });
    await expectExactTable("social");
    expect(await airflow.tasks(dag.models)).toEqual([]);

    sprouts.flaky.inject({ when: isMessages, after: 4, status: 422 });
    await airflow.trigger(dag.flaky, TICK);
    expect(await airflow.finished(dag.flaky)).toMatchObject({ state: "success", try_number: 2 });
    await expectExactTable("flaky");
    const attempts = ["failed", "succeeded"].map((status) => ({ status }));
    expect(await history({ config, connection: "flaky" })).toMatchObject([{ status: "succeeded", attempts }]);

    expect(await airflow.finished(dag.models)).toMatchObject({ state: "success" });
    expect(linesOf("models")).toEqual([AWKWARD]);
    expect([...alertsOf("flaky"), ...alertsOf(AWKWARD)]).toEqual([]);
    expect(readdirSync(home, { recursive: true }).filter((path) => `${path}`.endsWith("/marker"))).toEqual([]);
  });

  test.concurrent("a timeout stops the process, and one alert follows the last retry", async () => {
    sprouts.stuck.inject({ when: isMessages, hang: true, times: Infinity });
    await airflow.trigger(dag.stuck, TICK);
    expect(await airflow.finished(dag.stuck)).toMatchObject({ state: "failed", try_number: 2 });
    await eventually("the alert", () => alertsOf("stuck").length);
    expect(alertsOf("stuck")).toMatchObject([
      { event: "failed", tick: TICK, reason: expect.stringMatching(/timeout/i) },
    ]);
    // A process that lived on would still hold its tick, which would show as running.
    const [{ ticks }] = await explain({ config, names: ["stuck"] });
    expect(ticks).toMatchObject([{ tick: TICK, status: "interrupted" }]);
  });

  test.concurrent("a holiday shows as skipped, and alerts nobody", async () => {
    await airflow.trigger(dag.holiday, `${HOLIDAY}T08:00:00Z`);
    expect(await airflow.finished(dag.holiday)).toMatchObject({ state: "skipped", try_number: 1 });
    expect(alertsOf("holiday")).toEqual([]);
  });

  test.concurrent("a scheduled run that never starts alerts at its deadline", async () => {
    await airflow.setPaused(dag.starved, false);
    const alert = await eventually("the alert", () => alertsOf("starved")[0]);
    const [task] = await airflow.tasks(dag.starved);
    expect(task.start_date).toBeNull();
    expect(alert).toMatchObject({ event: "sla_missed", tick: task.logical_date });
  });

  test.concurrent("every file imports, and Airflow ticks once a day across both clock changes", async () => {
    const [spring, autumn] = ["2027-03-12T00:00:00Z", "2027-11-05T00:00:00Z"];
    const script = fileURLToPath(new URL("describe_dags.py", import.meta.url));
    const output = await airflow.python(script, join(home, "dags"), spring, autumn);
    const dags = JSON.parse(output.trim().split("\n").at(-1));
    expect(Object.keys(dags).sort()).toEqual(Object.keys(dag).sort());
    expect(dags.morning).toMatchObject({ catchup: false, tasks: ["social"] });

    const later = [];
    for (const name of ["morning", "early", "gap"]) {
      for (const asOf of [spring, autumn]) {
        const ours = await preview({ config, names: [name], asOf, count: 4 });
        for (const [index, { runAfter, logicalDate }] of dags[name].ticks[asOf].entries()) {
          const { tick } = ours[index];
          const minutes = (Date.parse(runAfter) - Date.parse(tick)) / 60_000;
          expect(logicalDate).toBe(runAfter);
          if (minutes !== 0) later.push([tick, minutes]);
        }
      }
    }
    // Airflow takes the second of a repeated time, and moves a missing one by the whole hour.
    expect(later).toEqual([
      ["2027-11-07T06:30:00Z", 60],
      ["2027-03-14T08:00:00Z", 30],
    ]);
    expect((await airflow.api("/importErrors")).import_errors).toEqual([]);
  });
});
