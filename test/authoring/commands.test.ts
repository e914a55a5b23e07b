import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseJson, testSource } from "connector/sdk";
import { expect, test } from "vitest";
import { z } from "zod";
import { sourceFiles } from "../../packages/cli/src/authoring/source-template.js";
import { zodSource } from "../../packages/cli/src/authoring/zod-source.js";
import { loadModule } from "../../packages/cli/src/load-module.js";
import { createProject, temporaryFolder } from "../support/project.js";
import { CHECKOUT, compile } from "./compile.js";
import { serve } from "./support.js";
import { followTutorial } from "./tutorial.js";

const projectIn = (directory) => createProject(undefined, {}, directory);

test("the tutorial goes from a new source to a passing test and a loaded table, and its code compiles", async () => {
  const { directory, outputs } = await followTutorial(
    join(CHECKOUT, "docs/authoring.md"),
    temporaryFolder(),
    async (cwd, args) => {
      const { code, stdout, stderr } = await projectIn(cwd).run(...args);
      expect(code, stdout + stderr).toBe(0);
      return stdout;
    },
  );
  expect(
    outputs.read
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).id),
  ).toEqual([1, 2, 3]);
  expect(outputs.discover).toContain("  status: z.string(),\n  updated_at: z.iso.datetime({ offset: true }),\n});");
  expect(outputs.test).toMatch(/tickets: 25 records\n( {2}ok .*\n){4}replies: 50 records.*Passed\. Recorded/s);
  expect(outputs.sql).toMatch(/replies\s+50/);

  const { default: orders } = await loadModule("./orders.ts", directory);
  expect((await testSource(orders)).streams).toMatchObject([{ records: 250 }]);
  projectIn(directory).write("scaffolded.ts", sourceFiles("helpdesk")["source.ts"]);
  expect(compile(directory, ["*.ts", join(CHECKOUT, "examples/*/source.ts")])).toBe("");
});

test("read and test show requests without the key, a replay needs no key, and a broken source exits 1", async () => {
  const server = await serve(() => '[{"id":9007199254740993,"name":"a"},{"id":2,"name":"b"}]');
  const project = createProject({ source: { type: "./source.ts", config: { key: `\${DESK_KEY}` } } });
  const source = (name) => `import { apiKey, defineSource, rest, secret } from "connector/sdk";
    import { z } from "zod";
    export default defineSource({ name: "desk", config: z.object({ key: secret() }), streams: ({ key }, context) => ({
      items: rest({ baseUrl: "${server.url}", auth: apiKey(key, { query: "key" }) }, context)
        .stream({ schema: z.object({ id: z.bigint(), name: ${name} }), primaryKey: ["id"], request: "/items" }),
    }) });`;
  project.write("source.ts", source("z.string()"));
  project.env = { DESK_KEY: "a very/secret key" };
  const read = await project.run("read", "--limit", "1", "--verbose");
  expect(read.stdout).toBe('{"id":9007199254740993,"name":"a"}\n');
  expect(read.stderr).toMatch(/^GET http:\S+\/items\?key=\*\*\* -> 200, 56 bytes/);
  expect(existsSync(join(project.directory, "state/warehouse.duckdb"))).toBe(false);
  const { mode, recording } = await project.ok("test");
  expect([mode, readFileSync(recording, "utf8").includes("secret")]).toEqual(["recorded", false]);

  server.close();
  project.env = {};
  project.write("source.ts", source("z.int()"));
  const { code, stdout } = await project.run("test");
  expect(code).toBe(1);
  expect(stdout).toMatch(/FAIL schema: 2 of 2 do not fit.*at name.*Failed\. Replayed recordings\/main\.json/s);
});

test.each([
  ["../outside", "cannot name a source"],
  ["taken", "already exists"],
])("new source %s is refused", async (name, message) => {
  const project = createProject();
  const kept = project.write("taken/source.ts", "mine");
  expect(await project.run("new", "source", name)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(readFileSync(kept, "utf8")).toBe("mine");
});

test("an inferred schema fits the records that it was drawn from", () => {
  const records = [
    { id: 1, "odd name": null, price: 1, day: "2026-01-01", tags: [{ id: 1 }, { id: "a", x: [] }], extra: {} },
    { id: 2, "odd name": "b", price: 1.5, day: "2026-01-02", tags: [], nothing: null },
  ];
  const source = zodSource(records);
  expect(new Function("z", `return ${source}`)(z).array().parse(records)).toEqual(records);
  expect(source).toContain('  "odd name": z.string().nullable(),\n  price: z.number(),\n  day: z.iso.date(),');
  expect(zodSource(parseJson('[{"id":9007199254740993,"sum":12345678901234.56789}]'))).toBe(
    "z.object({\n  id: z.bigint(),\n  sum: decimal(),\n})",
  );
});

test("a source spells months in English, whatever the machine's locale", async () => {
  const project = createProject({ source: { type: "./source.ts" } });
  project.write(
    "source.ts",
    `import { defineSource, defineStream } from "connector/sdk";
     import { DateTime } from "luxon";
     import { z } from "zod";
     const months = defineStream({
       schema: z.object({ name: z.string() }),
       async *read() { yield [{ name: DateTime.utc(2026, 3, 1).toFormat("MMMM") }]; },
     });
     export default defineSource({ name: "months", config: z.object({}), streams: () => ({ months }) });`,
  );
  project.env.LC_ALL = "de_DE.UTF-8";
  await project.ok("sync");
  expect(await project.value("select name from months")).toBe("March");
});
