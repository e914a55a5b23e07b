import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/project.js";
import { CHECKOUT, emptyPackage, run } from "./install.js";
import { INSTALLED, installedProject } from "./project.js";

const LONG = 20 * 60_000;

async function expectWorkingDemo(directory, installed) {
  const connector = (...args) => run(directory, join(installed, "node_modules/.bin/connector"), ...args);
  expect(readFileSync(join(installed, "package-lock.json"), "utf8")).not.toContain("node_modules/@connector");
  await connector("init", "--demo");
  await connector("sync", "--stream", "messages");
  await connector("refresh", "--retain");
  await connector("refresh", "--remove");
  const counts = () =>
    connector("sql", "--json", "select _generation_id, count(*) > 1000 as many from messages group by 1").then(
      JSON.parse,
    );
  expect(await counts()).toEqual([{ _generation_id: 2, many: true }]);
  await connector("clear", "--yes");
  expect(await counts()).toEqual([]);
  expect(await connector("demo")).toContain("demo:doomed");
  expect(readFileSync(join(directory, "connector-report-demo.html"), "utf8")).toContain("All 3 streams are fresh");
}

test("the packed package runs the demo, and is a typed library", { timeout: LONG }, async () => {
  const { directory } = installedProject();
  await expectWorkingDemo(directory, INSTALLED);

  writeFileSync(
    join(directory, "job.ts"),
    `import { sync } from "connector";
     const { streams } = await sync({ streams: ["tags"] });
     console.log(streams.map(({ rows }) => rows.toFixed()).join());
     // @ts-expect-error
     () => sync({ stream: "tags" });`,
  );
  await run(directory, join(CHECKOUT, "node_modules/.bin/tsc"), "--strict", "--module", "nodenext", "job.ts");
  expect(await run(directory, process.execPath, "job.js")).toBe("3\n");
});

test("the last commit installs from git and runs the demo", { timeout: LONG }, async () => {
  const directory = emptyPackage(temporaryFolder());
  await run(directory, "npm", "install", `git+${pathToFileURL(CHECKOUT)}`);
  await expectWorkingDemo(directory, directory);
});
