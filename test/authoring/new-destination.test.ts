import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { createProject } from "../support/project.js";
import { CHECKOUT, compile } from "./compile.js";

test("a new destination compiles with its test, and loads exact values through the command", async () => {
  const parent = createProject();
  await parent.ok("new", "destination", "my-lake");
  const project = createProject(undefined, {}, join(parent.directory, "my-lake"));
  const { directory } = project;
  expect(readFileSync(join(directory, "destination.ts"), "utf8")).toContain('name: "my-lake"');
  mkdirSync(join(directory, "node_modules"));
  symlinkSync(CHECKOUT, join(directory, "node_modules/connector"));
  for (const name of ["better-sqlite3", "vitest", "@types"])
    symlinkSync(join(CHECKOUT, "node_modules", name), join(directory, "node_modules", name));
  project.write("checked.ts", 'import "./destination.test.js";');
  expect(compile(directory)).toBe("");

  await project.ok("sync", "--stream", "profiles");
  expect(await project.ok("sql", "select count(*) > 0 as loaded from profiles")).toEqual([{ loaded: 1 }]);

  const columns = { id: "integer", amount: "decimal", at: "timestamp" };
  project.write(
    "items.csv",
    "id,amount,at\n9007199254740993,12345678901234567890.123456789,2026-05-01T20:00:00.25+05:00",
  );
  project.configure({
    source: { type: "file", config: { files: { items: { path: "items.csv" } } } },
    destination: { type: "./destination.ts", config: { path: "items.sqlite" } },
    streams: { items: { column_types: columns } },
  });
  await project.ok("sync");
  const database = new Database(join(directory, "items.sqlite")).defaultSafeIntegers();
  expect(database.prepare("select id, amount, at from items").raw().all()).toEqual([
    [9007199254740993n, "12345678901234567890.123456789", "2026-05-01 15:00:00.25+00:00"],
  ]);
  database.close();

  await project.ok("clear", "--yes");
  expect(readFileSync(join(directory, "items.sqlite")).includes("12345678901234567890")).toBe(false);
});

test.each(["../outside", 'a"; process.exit(); "', "$&"])("new destination %s is refused", async (name) => {
  expect(await createProject().run("new", "destination", name)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("cannot name a destination"),
  });
});
