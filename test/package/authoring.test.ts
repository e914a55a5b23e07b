import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { followTutorial } from "../authoring/tutorial.js";
import { CHECKOUT, run } from "./install.js";
import { INSTALLED, installedProject } from "./project.js";

test("with only the packed package and its tutorial, a new source is tested and loaded", {
  timeout: 600_000,
}, async () => {
  const project = installedProject().directory;
  const connector = (cwd, args) => run(cwd, "npx", "--no-install", "connector", ...args);
  const page = join(INSTALLED, "node_modules/connector/docs/authoring.md");
  const { outputs } = await followTutorial(page, project, connector);
  expect(outputs.test).toContain("Passed. Recorded");
  expect(outputs.sql).toMatch(/replies\s+50/);

  await connector(project, ["new", "source", "untouched"]);
  const untouched = join(project, "untouched");
  expect(await connector(untouched, ["test"])).toContain("Passed. Recorded");
  const { devDependencies } = JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8"));
  await run(project, "npm", "install", "--ignore-scripts", `vitest@${devDependencies.vitest}`);
  expect(await run(untouched, "npx", "--no-install", "vitest", "run", "--no-color")).toMatch(/Tests +1 passed/);
});
