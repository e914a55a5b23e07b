import { join } from "node:path";
import Database from "better-sqlite3";
import * as commands from "connector";
import { destinationConformance } from "connector/testing";
import { test } from "vitest";
import definition from "./destination.js";

const cases = destinationConformance({
  commands,
  definition,
  freshConfig: (folder) => ({ path: join(folder, "warehouse.sqlite") }),
  execute: async ({ path }, sql) => void new Database(path).exec(sql).close(),
});

for (const { name, run } of cases) test(name, run, 120_000);
