import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { Connection } from "connector/runner";
import { Agenda } from "connector/scheduler";
import { globSync } from "tinyglobby";
import { expect, test, vi } from "vitest";
import { parse } from "yaml";
import { configSchema } from "../packages/cli/src/config-schema.js";
import { connectors } from "../packages/cli/src/registry.js";
import { demoTemplate, sproutTemplate } from "../packages/cli/src/templates.js";
import { createProject } from "./support/project.js";

vi.mock("snowflake-sdk", () => {
  throw new Error("The schema must not need Snowflake's driver");
});

const schema = JSON.parse(JSON.stringify(await configSchema()));
const validate = new Ajv({ strictTypes: false }).compile(schema);
// YAML alone cannot read a bare variable inside { } or [ ].
const faultsOf = (yaml: string) =>
  validate(parse(yaml.replace(/(?<=[{,] ?\w+: |\[)\$\{\w+\}(?= ?[,}\]])/g, '"$&"'), { merge: true }))
    ? []
    : validate.errors.map(({ instancePath }) => instancePath);

test("it accepts the templates, the examples and the manual's configurations", () => {
  const read = (pattern: string) =>
    globSync(pattern, { cwd: join(import.meta.dirname, ".."), absolute: true }).map((path) =>
      readFileSync(path, "utf8"),
    );
  const documented = read("docs/*.md")
    .flatMap((page) => [...page.matchAll(/```yaml\n(.*?)```/gs)].map(([, yaml]) => yaml))
    .filter((yaml) => /^connections:/m.test(yaml));
  expect(documented.length).toBeGreaterThan(3);
  const templates = [sproutTemplate("2026-01-01"), demoTemplate("2026-01-01")];
  for (const yaml of [...templates, ...read("examples/*/connector.yaml"), ...documented])
    expect(faultsOf(yaml), yaml).toEqual([]);
});

test("it accepts every shorthand that the loader does", async () => {
  const yaml = `
state_dir:
connections:
  main:
    source:
      type: sprout
      config:
        token: 12345678
        oauth:
        customer_id: \${NUMBER}
        group_ids: ["7", "\${NUMBER}"]
        start_date: 2026-01-01
        base_url: http://localhost:\${NUMBER}
    destination: { type: duckdb, config: { memory_limit: 2gb, path: } }
    retry:
    concurrency: "2"
    archive: { url: raw, keep_days: { incremental: forever } }
    streams:
      tags:
      messages:
        load_strategy: \${STRATEGY}
        adopt: Yes
        overlap: 0
        max_shrink: "0.25"
        exclude_columns: text
        deduplication: { unique_columns: guid, order_by: }
schedules:
  daily: { cron: "@daily", data_days: mon, holidays: US, on_failure: [./page.sh], sla: }
  weekly: { cron: "@weekly", on_failure: "http://localhost/hook", airflow: { retries: "\${NUMBER}" } }
transformations:
`;
  const project = createProject();
  project.write("connector.yaml", yaml);
  project.write(".env", "NUMBER=1001\nSTRATEGY=historical");
  await Agenda.read(project.config);
  await Connection.use({ connectors, config: project.config }, async (connection) => {
    expect((await connection.unopenedSource()).settings()).toMatchObject({ customer_id: 1001 });
    await connection.destination();
  });
  expect(faultsOf(yaml)).toEqual([]);
});

test.each([
  ["streams: { a: { overlaps: 1h } }", "/streams/a"],
  ["streams: { a: { overlap: 30 } }", "/streams/a/overlap"],
  ["streams: { a: { load_strategy: merge } }", "/streams/a/load_strategy"],
  ["streams: { a: { adopt: perhaps } }", "/streams/a/adopt"],
  ["concurrency: many", "/concurrency"],
  ["concurrency: 0", "/concurrency"],
  ["destination: { type: snowflake, config: { account: a, username: u } }", "/destination/config"],
  ["destination: { type: postgres, config: { url: u, shema: s } }", "/destination/config"],
])("it points at the mistake in %s", (setting, path) => {
  const source = "source: { type: ./own.ts, config: { anything: 1 } }";
  expect(faultsOf(`connections: { main: { ${source}, ${setting} } }`)).toContain(`/connections/main${path}`);
});

test("it explains every key of a connection and of a stream", () => {
  const connection = schema.properties.connections.additionalProperties.properties;
  const stream = connection.streams.additionalProperties.properties;
  const keys = [schema.properties, connection, connection.source.properties, stream].flatMap(Object.entries);
  expect(keys.length).toBeGreaterThan(30);
  expect(keys.filter(([, { description }]) => !description)).toEqual([]);
});

test("init links a copy beside the configuration, renews it, and spares a file of the user's", async () => {
  const project = createProject();
  const read = (name: string) => readFileSync(join(project.directory, "etl", name), "utf8");
  await project.ok("init", "--config", "etl/prod.yaml");
  const [, link] = /^# yaml-language-server: \$schema=(.*)\n/.exec(read("prod.yaml"));
  expect(JSON.parse(read(link))).toMatchObject(schema);
  await project.ok("init", "--schema", "--config", "etl/prod.yaml");

  project.write("etl/connector.schema.json", "{}");
  expect((await project.run("init", "--config", "etl/test.yaml")).code).toBe(2);
  expect(read(link)).toBe("{}");
  expect(() => read("test.yaml")).toThrow("ENOENT");
});
