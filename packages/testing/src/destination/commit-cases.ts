import { deepStrictEqual, ok, rejects, strictEqual } from "node:assert";
import { type Commit, ConnectorError } from "connector/contracts";
import { appending, type Cases, day, withIds } from "./trial.js";

const loads = ({ changes }: Commit): boolean => changes.some(({ steps }) => steps.some(({ kind }) => kind === "load"));
const crash = (): ConnectorError => new ConnectorError("fatal", "the scripted crash");

export const commitCases: Cases = {
  async "a record is counted once and keeps its time, generation and job; appended again, it is a second row"(trial) {
    const items = trial.stream("items", {
      ...appending({ id: "integer" }, withIds(1)),
      extractedAt: Date.parse(day(1)),
    });
    await trial.run("check");
    const first = await trial.run("sync");
    strictEqual(first.streams[0]?.rows, 1);
    items.records.push({ id: 1 });
    items.extractedAt = Date.parse(day(2));
    const second = await trial.run("sync");
    strictEqual((await trial.run("sync")).streams[0]?.rows, 0);
    await trial.expectRows(
      "items",
      ["id", "_extracted_at", "_generation_id", "_sync_id", "_meta", "_extra"],
      [
        [1, day(1), 0, first.jobId, null, null],
        [1, day(2), 0, second.jobId, null, null],
      ],
    );
  },

  async "exactly once: a run that dies just before or just after any commit is completed by the next"(trial) {
    trial.stream("items", { ...appending({ id: "integer" }, withIds(1, 2, 3, 4)), pageSize: 2 });
    // Each run gets one commit further than the one before.
    for (const commitsFirst of [false, true, false, true]) {
      let isDead = false;
      trial.intercept = async (commit, real) => {
        if (!isDead && !loads(commit)) return real(commit);
        if (!isDead && commitsFirst) await real(commit);
        isDead = true;
        throw crash();
      };
      await trial.run("sync").catch(() => {});
      ok(isDead);
    }
    trial.intercept = undefined;
    strictEqual((await trial.run("sync")).streams[0]?.rows, 0);
    await trial.expectRows("items", ["id"], [[1], [2], [3], [4]]);
  },

  async "exactly once: a repeated commit is a conflict and changes nothing"(trial) {
    trial.stream("items", { ...appending({ id: "integer" }, withIds(1, 2, 3)), pageSize: 2 });
    const repeats = new Set<string>();
    trial.intercept = async (commit, real) => {
      const result = await real(commit);
      repeats.add(`${await real(commit)}`);
      return result;
    };
    await trial.run("sync");
    deepStrictEqual([...repeats], ["conflict"]);
    await trial.expectRows("items", ["id"], [[1], [2], [3]]);
  },

  async "no silent change: when fewer rows arrive than were sent, neither rows nor checkpoint commit"(trial) {
    trial.stream("items", appending({ id: "integer" }, withIds(1, 2)));
    trial.intercept = (commit, real) => {
      const steps = commit.changes.flatMap(({ steps }) => steps);
      for (const file of steps.flatMap((step) => (step.kind === "load" ? step.load.files : []))) file.rows++;
      return real(commit);
    };
    await rejects(trial.run("sync"), /3 rows were sent but 2 arrived/);
    await trial.expectRows("items", ["id"], []);
    trial.intercept = undefined;
    await trial.run("sync");
    await trial.expectRows("items", ["id"], [[1], [2]]);
  },

  async "a query that writes is refused"(trial) {
    trial.stream("items", appending({ id: "integer" }, withIds(1)));
    await trial.run("sync");
    for (const sql of ["DELETE FROM items", "SELECT 1; COMMIT; DELETE FROM items", "/* SELECT */ DROP TABLE items"])
      await rejects(trial.query(sql), { kind: "config" });
    deepStrictEqual(await trial.query("SELECT id, '; drop' AS note FROM items;"), {
      columns: ["id", "note"],
      rows: [[1, "; drop"]],
    });
  },
};
