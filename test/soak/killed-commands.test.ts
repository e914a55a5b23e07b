import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { clear, refresh, sync } from "connector";
import fc from "fast-check";
import { expect, test } from "vitest";
import { onEachDestination } from "../support/destinations.js";
import { day, times } from "../support/json-project.js";
import { createTwinProject } from "../support/twin-project.js";
import { scaled, seed, UNLIMITED } from "./settings.js";

const ROUNDS = { duckdb: 12, postgres: 8, snowflake: 3 };
const COUNT = 200;

onEachDestination("kill -9 at random instants", (destination) => {
  test("of a publish, a restore, an erase and a copy", UNLIMITED, async () => {
    const project = createTwinProject(
      { fields: { id: "integer", at: "timestamp", who: "string" }, key: ["id"], cursor: "at" },
      { destination: destination.fresh(), archive: { url: "archive" }, commit: { rows: 40 } },
      { ...(destination.name !== "duckdb" && { destination: destination.fresh() }), archive: undefined },
    );
    const main = { config: project.config, connection: "main" };
    const records = times(COUNT, (id) => ({ id, at: day(id), who: `person-${id}!` }));
    const ids = async (connection = "main") =>
      (await project.rowsOf(connection, "select id from items order by id")).flat();
    const rounds = scaled(ROUNDS[destination.name]);
    const shares = fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: rounds * 4 });
    const durations = new Map();
    let kills = 0;
    /** The first run of a command is timed. Later ones are killed in the second half of that time, when they work. */
    const killAndRerun = async (refusesIfDone, ...args) => {
      const started = Date.now();
      const run = project.start(...args);
      if (durations.has(args[0])) {
        await sleep(durations.get(args[0]) * (0.5 + shares.pop() / 2000));
        run.kill();
      }
      const { code, stderr } = await run.exited;
      if (!durations.has(args[0])) durations.set(args[0], Date.now() - started);
      if (code !== null) return expect(code, stderr).toBe(0);
      kills++;
      const again = await project.run(...args);
      if (!refusesIfDone?.test(again.stderr)) expect(again.code, again.stderr).toBe(0);
    };

    project.serve(records);
    await sync(main);
    for (let round = 0; round <= rounds; round++) {
      const before = await ids();
      const [gone, person] = [before.at(-1), before[0]];
      project.serve(records.filter(({ id }) => id !== gone));
      await refresh({ ...main, mode: "remove", hold: true });
      await killAndRerun(/No refresh is held/, "refresh", "--publish", "--connection", "main");
      expect(await ids()).toEqual(before.slice(0, -1));
      await killAndRerun(undefined, "restore", "--connection", "main");
      expect(await ids()).toEqual(before);

      await killAndRerun(undefined, "erase", "--where", `who=person-${person}!`, "--yes", "--connection", "main");
      expect(await ids()).toEqual(before.slice(1));
      const archive = join(project.directory, "archive");
      const files = readdirSync(archive, { recursive: true }).filter((name) => /\.(gz|partial)$/.test(name));
      expect(
        files.filter((name) => gunzipSync(readFileSync(join(archive, name))).includes(`person-${person}!`)),
      ).toEqual([]);

      await killAndRerun(/already has rows/, "copy", "--from", "main", "--connection", "twin");
      expect(await ids("twin")).toEqual(before.slice(1));
      await clear({ config: project.config, connection: "twin" });
    }
    expect(kills).toBeGreaterThan(0);
  });
});
