import { readFileSync } from "node:fs";
import { join } from "node:path";
import { status, sync } from "connector";
import { expect, onTestFinished, test, vi } from "vitest";
import { JSON_SOURCE } from "../support/json-project.js";
import { createProject } from "../support/project.js";

function scheduledProject(schedule: object, items: object = {}) {
  const connection = { source: { type: JSON_SOURCE }, streams: { items }, retry: { attempts: 1 } };
  const project = createProject(connection, { schedules: { daily: { cron: "0 13 * * *", sla: "1h", ...schedule } } });
  const serve = (changes = {}) => {
    const stream = { fields: { id: "integer" }, key: ["id"], records: [{ id: 1 }], ...changes };
    project.write("source.json", JSON.stringify({ items: stream }));
  };
  serve();
  return { ...project, serve };
}

test("a stream goes from fresh to failing, late and stale, and one sync mends it", async () => {
  const { config, serve } = scheduledProject({ holidays: ["2026-01-06"] }, { stale_after: "3d" });
  onTestFinished(() => void vi.useRealTimers());
  const at = async (time: string) => {
    vi.setSystemTime(`2026-01-${time}:00Z`);
    const [{ health, stale }] = (await status({ config })).streams;
    return [health, stale];
  };
  expect(await at("05T13:00")).toEqual(["never loaded", true]);
  await sync({ config });
  expect(await at("06T15:00")).toEqual(["fresh", false]);
  serve({ failAfter: 0 });
  await expect(sync({ config })).rejects.toThrow("the source broke");
  expect(await at("07T13:59")).toEqual(["failing", false]);
  expect(await at("07T14:01")).toEqual(["late", false]);
  expect(await at("08T13:01")).toEqual(["stale", true]);
  serve();
  await sync({ config });
  expect(await at("08T15:00")).toEqual(["fresh", false]);
});

test("the command and the page show the same health, also where the schedules cannot be read", async () => {
  const project = scheduledProject({ timezone: `\${HEALTH_TEST_UNSET}` });
  await sync({ config: project.config });
  project.serve({ failAfter: 0 });
  await expect(sync({ config: project.config })).rejects.toThrow("the source broke");

  expect(await project.run("status", "--check")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/ago +failing\nNote: No stream is shown as late.*HEALTH_TEST_UNSET is not set/),
  });
  await project.ok("report", "--out", "report.html");
  expect(readFileSync(join(project.directory, "report.html"), "utf8")).toContain('"pill warn">failing<');
});

test("a sync loads no library for crons, holidays or charts", async () => {
  const project = scheduledProject({ holidays: ["US"] });
  project.env.NODE_DEBUG = "esm";
  const { code, stderr } = await project.run("sync");
  expect(code).toBe(0);
  expect(stderr).toMatch(/node_modules\/better-sqlite3/);
  expect(stderr).not.toMatch(/node_modules\/(croner|date-holidays|chart\.js)/);
});
