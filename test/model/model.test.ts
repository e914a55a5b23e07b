import { expect, test } from "vitest";
import { exploreSequences, failEveryStatement } from "./explore.js";

const DUCKDB = { type: "duckdb" };

test("random commands, faults and mishaps leave the table that the model predicts", () =>
  exploreSequences(DUCKDB, 40, 1));

test("an appending sync survives a crash before and after each of its statements", async () => {
  expect(await failEveryStatement(DUCKDB, "appended", "sync", ["crash"])).toBeGreaterThan(10);
});
