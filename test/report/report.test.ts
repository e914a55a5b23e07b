import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { refresh, sync } from "connector";
import { writeReport } from "connector/report";
import { runOnce } from "connector/scheduler";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { stringify } from "yaml";
import { connectors } from "../../packages/cli/src/registry.js";
import { coverageOf } from "../../packages/report/src/coverage.js";
import { createJsonProject, day, JSON_SOURCE, times } from "../support/json-project.js";
import { findChromium } from "../support/peers.js";
import { createProject } from "../support/project.js";
import { HOUR, startSprout } from "../support/sprout.js";
import { launch, open } from "./browser.js";

const MARKUP = `</script><img src=x onerror="alert(1)"><!--'$&`;
const ITEMS = { fields: { id: "integer", at: "timestamp", size: "integer" }, key: ["id"], cursor: "at" };

function setTime(time: string) {
  vi.setSystemTime(time);
  onTestFinished(() => void vi.useRealTimers());
}

function report({ config, directory }, options = {}) {
  const common = { connectors, config, signal: new AbortController().signal, ...options };
  return writeReport(common, { out: join(directory, "report.html"), since: "14d" });
}

const executable = findChromium("the report in a browser");

describe.skipIf(!executable)("in a browser", () => {
  let browser: Awaited<ReturnType<typeof launch>>;
  beforeAll(async () => {
    browser = await launch(executable);
  });
  afterAll(() => browser?.close());

  test("it shows freshness, SLAs, skips, failures, overlaps, generations and flagged rows", async () => {
    const schedules = { daily: { cron: "0 13 * * *", sla: "1h", holidays: ["2026-01-06"] } };
    const project = createProject(
      { source: { type: JSON_SOURCE }, streams: { items: { stale_after: "3d" } }, retry: { attempts: 1 } },
      { schedules },
    );
    const { config } = project;
    const records = times(40, (id) => ({ id, at: day(Math.ceil(id / 5)), size: id === 1 ? "big" : id }));
    const serve = (changes = {}) =>
      project.write("source.json", JSON.stringify({ items: { ...ITEMS, records, ...changes } }));
    for (const date of [5, 6, 7, 8]) {
      setTime(`2026-01-0${date}T13:00:05Z`);
      serve(date === 8 ? { failAfter: 0 } : {});
      await runOnce({ connectors, config, name: "daily", asOf: `2026-01-0${date}` });
    }
    expect((await report(project)).verdict).toBe("1 of 1 stream needs attention. 1 row was flagged.");
    setTime("2026-01-08T15:00:00Z");
    serve({ failAfter: 10 });
    const stop = new AbortController();
    const onEvent = ({ type }) => type === "committed" && stop.abort();
    await expect(refresh({ config, mode: "retain", signal: stop.signal, onEvent })).rejects.toThrow();

    const { page, rows, drawn, card, mishaps } = await open(browser, (await report(project)).file);
    expect(await page.locator("h1").textContent()).toContain("1 stream has unfinished work");
    expect(await rows("Freshness")).toEqual([
      ["items", "late", "26h ago · limit 3d", "Wed 7 Jan 12:30", "1h met 2 of 3", expect.any(String), "2", "35"],
    ]);
    expect((await rows("Runs")).map(([when, result, run, , , why]) => [when, result, run, why])).toEqual([
      ["Thu 8 Jan 15:00", "interrupted", "connector refresh --retain", expect.stringContaining("items, attempt 1")],
      ["Thu 8 Jan 13:00", "failed SLA missed", "daily", "items, attempt 1: failed, 0 rows. the source broke"],
      ["Tue 6 Jan 13:00", "skipped", "daily", expect.stringContaining("holiday")],
    ]);
    const runs = await drawn("Runs");
    expect([runs.succeeded.length, runs.skipped.length, runs.failed.length]).toEqual([2, 1, 1]);
    expect((await drawn("Windows"))["overlap of two syncs"].map(({ tip }) => tip)).toEqual([
      ["Mon 5 Jan 12:00 to Mon 5 Jan 12:30", "30m"],
    ]);
    expect(await card("Generations").textContent()).toContain("connector refresh --retain is unfinished");
    expect(Object.keys(await drawn("Generations"))).toEqual(["latest finished generation", "unfinished"]);
    expect(mishaps).toEqual([]);
  });

  test("markup in names and errors stays text, and fits a phone", async () => {
    const project = createProject();
    project.write(
      "source.ts",
      `import { defineSource } from "connector/sdk";
       import { z } from "zod";
       let reads = 0;
       const stream = {
         describe: () => ({ fields: [{ name: "id", type: "integer" }], primaryKey: ["id"] }),
         async *read() {
           if (reads++ === 0) throw new Error(${JSON.stringify(MARKUP + "x".repeat(5000))});
           yield { records: [{ id: 1 }] };
         },
       };
       export default defineSource({ name: "odd", config: z.object({}), streams: () => ({ ${JSON.stringify(MARKUP)}: stream }) });`,
    );
    const connection = { source: { type: "./source.ts" }, retry: { backoff: "1ms" }, streams: { [MARKUP]: {} } };
    project.write("connector.yaml", stringify({ connections: { [MARKUP]: connection } }));
    await sync({ config: project.config });

    const { page, rows, mishaps, overflows } = await open(browser, (await report(project)).file, 360);
    expect(await page.locator("h2").textContent()).toContain(MARKUP);
    expect((await rows("Freshness"))[0][0]).toContain(MARKUP);
    const [[, result, , , , why]] = await rows("Runs");
    expect(result).toBe("retried");
    expect(why).toContain(`${MARKUP}, attempt 1: failed, 0 rows. ${MARKUP}xxx`);
    expect(why.length).toBeLessThan(1000);
    expect(await page.evaluate(() => Object.values(Chart.instances).length)).toBe(1);
    expect(await page.locator("img").count()).toBe(0);
    expect(await overflows()).toBe(false);
    expect(mishaps).toEqual([]);
  });

  test("the command covers every connection, shows the quota, and holds no secret", async () => {
    const { simulator, source } = await startSprout();
    const project = createProject();
    const connections = {
      down: {
        source,
        destination: { type: "postgres", config: { url: `\${REPORT_TEST_UNSET}` } },
        streams: { tags: {} },
      },
      social: { source, streams: { tags: {} } },
    };
    project.write("connector.yaml", stringify({ connections }));
    await sync({ config: project.config, connection: "social" });
    const { file, verdict } = await project.ok("report");
    expect(verdict).toBe("1 connection could not be read. 1 stream is fresh.");
    expect(readFileSync(file, "utf8")).not.toContain(simulator.token);

    const { page, mishaps } = await open(browser, file);
    expect(await page.getByRole("alert").textContent()).toContain("the variable REPORT_TEST_UNSET is not set");
    expect(await page.locator(".tile").last().textContent()).toMatch(
      new RegExp(`^Requests in \\d{4}-\\d\\d${simulator.requests.length}of 250,000`),
    );
    expect(mishaps).toEqual([]);
    expect((await report(project, { connection: "social" })).verdict).toBe("1 stream is fresh.");
  });
});

test("it stays small with 100,000 jobs and 200 streams, and says what it leaves out", async () => {
  const project = createJsonProject(ITEMS);
  await sync({ config: project.config });
  project.configure({ streams: Object.fromEntries(times(200, (number) => [`stream_${number}`, {}])) });
  const ledger = new Database(join(project.directory, "state/ledger.sqlite"));
  const time = (seconds: string) => `strftime('%Y-%m-%dT%H:%M:%fZ', 'now', -(${seconds}) || ' seconds')`;
  ledger.exec(`
    WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 100000)
    INSERT INTO jobs SELECT n, 'main', 'sync', 'succeeded', ${time("n * 10")}, ${time("n * 10 - 1")}, NULL, 1 FROM numbers;
    WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 200)
    INSERT INTO attempts (job, connection, stream, number, status, startedAt, rows, windowFrom, windowTo)
    SELECT id, 'main', 'stream_' || n, 1, 'succeeded', startedAt, 5, ${time("id * 10 + 12")}, startedAt
    FROM (SELECT * FROM jobs WHERE pid = 1 ORDER BY startedAt DESC LIMIT 260), numbers`);
  ledger.close();
  const { file } = await report(project);
  expect(statSync(file).size).toBeLessThan(750_000);
  expect(readFileSync(file, "utf8")).toMatch(/only the latest 250 runs.*stream_200/s);
});

test("it replaces an earlier report and nothing else, and refuses a name that is not configured", async () => {
  const project = createJsonProject(ITEMS);
  await expect(report(project, { connection: "mian" })).rejects.toThrow('There is no connection "mian"');
  await expect(report(project, { streams: ["itmes"] })).rejects.toThrow('has no stream "itmes"');
  expect(existsSync(join(project.directory, "report.html"))).toBe(false);
  expect((await report(project)).verdict).toBe("1 of 1 stream needs attention.");
  await sync({ config: project.config });
  expect(readFileSync((await report(project)).file, "utf8")).toContain("1 stream is fresh");

  const own = project.write("report.html", "<!doctype html>mine");
  await expect(report(project)).rejects.toThrow("this command did not write it");
  expect(readFileSync(own, "utf8")).toBe("<!doctype html>mine");
});

test("a backfill closes a break between windows, and is no overlap", () => {
  const read = (kind: string, from: number, to: number) => ({
    run: { isSync: kind === "sync" },
    attempt: { windowFrom: new Date(from * HOUR).toISOString(), windowTo: new Date(to * HOUR).toISOString() },
  });
  const hours = (ranges) => ranges.map((range) => range.map((time) => time / HOUR).join("-"));
  const syncs = [read("sync", 0, 2), read("sync", 1, 3), read("sync", 5, 6)];
  expect(hours(coverageOf(syncs).covered)).toEqual(["0-3", "5-6"]);
  const { covered, overlaps } = coverageOf([...syncs, read("backfill", 2, 5)]);
  expect([hours(covered), hours(overlaps)]).toEqual([["0-6"], ["1-2"]]);
});
