import { sync } from "connector";
import { expect, test } from "vitest";
import { onPostgres, onSnowflake } from "../support/destinations.js";
import { createJsonProject, times } from "../support/json-project.js";
import { ago, DAY, HOUR } from "../support/sprout.js";

const timed = { fields: { id: "integer", note: "string", at: "timestamp" }, key: ["id"], cursor: "at" };
const old = times(20, (id) => ({ id, note: "old", at: ago(30 * DAY) }));
const COUNT = "select count(*) from items";

/** Runs a command on a machine whose clock is off by this much. */
async function runShifted(project, milliseconds, ...args) {
  project.env.NODE_OPTIONS = `--import=${new URL("../support/shifted-clock.js", import.meta.url)}`;
  project.write("ahead", `${milliseconds}`);
  const outcome = await project.run(...args);
  project.env.NODE_OPTIONS = "";
  return outcome;
}

test("after a sync a year ahead, status says so, and a stream with windows goes back to where it was before", async () => {
  const project = createJsonProject({ ...timed, records: old });
  await sync({ config: project.config, asOf: ago(DAY) });
  expect(await runShifted(project, 365 * DAY, "sync")).toMatchObject({ code: 0 });
  expect(await project.run("status", "--check")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/in the future +stale\nitems: the last run's clock stood at/),
  });
  project.serve([...old, { id: 21, at: ago(2 * HOUR) }]);
  expect((await project.ok("sync")).streams).toMatchObject([{ rows: 1 }]);
  expect(await project.value(COUNT)).toBe(21);
  expect(await project.run("status", "--check")).toMatchObject({ code: 0 });
});

test.for(["incremental", "historical"])(
  "an %s stream with no cursor takes updates after a sync a year ahead",
  async (load_strategy) => {
    const project = createJsonProject({ ...timed, cursor: undefined, records: old.slice(0, 2) }, { load_strategy });
    await runShifted(project, 365 * DAY, "sync");
    project.serve([{ ...old[0], note: "new" }, old[1]]);
    await project.says(/clock stood at .* in the future/, "sync");
    const latest = "select note from items where id = 1 order by _extracted_at desc limit 1";
    expect(await project.value(latest)).toBe("new");
    expect(await project.value("select count(*) from items where _loaded_at > now() or _extracted_at > now()")).toBe(0);
  },
);

test("a clock that is behind does not move the times of a historical table's versions", async () => {
  const project = createJsonProject(
    { ...timed, cursor: undefined, records: [old[0]] },
    { load_strategy: "historical" },
  );
  await sync({ config: project.config });
  project.serve([{ ...old[0], note: "new" }]);
  await sync({ config: project.config });
  const versions = () => project.rows("select note, _valid_from, _valid_to from items order by 2");
  const before = await versions();
  expect(await runShifted(project, -DAY, "sync")).toMatchObject({ code: 3 });
  expect(await versions()).toEqual(before);
});

test("a later reading wins although the machine before was two minutes ahead", async () => {
  const project = createJsonProject(
    { ...timed, cursor: undefined, records: [old[0]] },
    { load_strategy: "incremental" },
  );
  await runShifted(project, 120_000, "sync");
  project.serve([{ ...old[0], note: "new" }]);
  await project.ok("sync");
  expect(await project.value("select note from items")).toBe("new");
});

test("an appending stream stops instead, until it is rebuilt", async () => {
  const project = createJsonProject({ ...timed, records: old }, { deduplication: { strategy: "none" } });
  await runShifted(project, 365 * DAY, "sync");
  project.serve([...old, { id: 21, at: ago(2 * HOUR) }]);
  await project.refuses(3, /going back would append rows again.*refresh --remove/, "sync");
  await project.ok("refresh", "--remove");
  await project.ok("sync");
  expect(await project.value(COUNT)).toBe(21);
});

for (const on of [onPostgres, onSnowflake]) {
  on("a destination with a clock", (destination) => {
    test("takes no load from a machine that is far off it", async () => {
      const project = createJsonProject({ ...timed, records: old }, {}, { destination: destination.fresh() });
      expect(await runShifted(project, HOUR, "sync")).toMatchObject({
        code: 3,
        stderr: expect.stringMatching(/60m ahead of/),
      });
      expect(await runShifted(project, -HOUR, "check")).toMatchObject({
        code: 3,
        stderr: expect.stringMatching(/60m behind/),
      });
      expect(await runShifted(project, 60_000, "sync")).toMatchObject({ code: 0 });
    });
  });
}
