import { execFile } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { Project } from "connector/project";
import { Connection } from "connector/runner";
import { preview } from "connector/scheduler";
import { expect, onTestFinished, test, vi } from "vitest";
import { parse, stringify } from "yaml";
import { connectors } from "../packages/cli/src/registry.js";
import { record, scriptedProject, state, toLines } from "./protocol/support.js";
import { duckdb, onSnowflake, snowflakeEmulator } from "./support/destinations.js";
import { COMMAND, createProject } from "./support/project.js";
import { startSprout } from "./support/sprout.js";

const ROOT = resolve(import.meta.dirname, "..");
const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  ...readdirSync(join(ROOT, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];
const textOf = (page) => readFileSync(join(ROOT, page), "utf8");
const blocks = (page, language) =>
  [...textOf(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, block]) => block);
const commandsOf = (page) =>
  blocks(page, "sh")
    .flatMap((block) => block.split("\n"))
    .filter((line) => line.startsWith("connector "));
const pem = (options = {}) =>
  generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs8", format: "pem", ...options });

/** Runs lines as a shell would, and fails at the first that does. */
async function runLines({ directory }, lines, input = "") {
  expect(lines.length).toBeGreaterThan(0);
  for (const line of lines) {
    const env = { ...process.env, NODE: process.execPath, COMMAND, AIRFLOW_HOME: directory };
    const running = promisify(execFile)("sh", ["-c", `connector() { "$NODE" "$COMMAND" "$@"; }; ${line}`], {
      cwd: directory,
      env,
      maxBuffer: 2 ** 26,
    });
    running.child.stdin.on("error", () => {}).end(input);
    await running;
  }
}

test.for(PAGES)("the links of %s lead somewhere", (page) => {
  const anchorsOf = (path) =>
    [...readFileSync(path, "utf8").matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(([, file, anchor]) => {
    const path = file ? join(ROOT, dirname(page), file) : join(ROOT, page);
    return !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test.for(PAGES.filter((page) => blocks(page, "yaml").length > 0))("the configurations of %s load", async (page) => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const serviceAccount = JSON.stringify({
    type: "service_account",
    client_email: "reader@example.com",
    private_key: pem(),
  });
  for (const block of blocks(page, "yaml")) {
    for (const [, name] of block.matchAll(/\$\{(\w+)\}/g)) {
      vi.stubEnv(
        name,
        /DATABASE/.test(name)
          ? "postgres://127.0.0.1/db"
          : /GOOGLE/.test(name)
            ? serviceAccount
            : "https://example.com/value",
      );
    }
    const project = createProject();
    // A part of a connection is shown without the rest.
    const around = "connections:\n  shown:\n    source: { type: sprout-demo, config: { start_date: 2026-01-01 } }\n";
    project.write("connector.yaml", /^connections:/m.test(block) ? block : around + block.replace(/^(?=.)/gm, "    "));
    await preview({ config: project.config, count: 1 });
    const { connectionNames, file } = new Project(project.config);
    expect(connectionNames).not.toEqual([]);
    for (const name of connectionNames) {
      await Connection.use({ config: project.config, connection: name, connectors }, async ({ settings }) => {
        for (const side of ["source", "destination"])
          file.read(["connections", name, side, "config"], (await connectors[side](settings[side].type, ROOT)).config);
      });
    }
  }
});

test("the README's commands run, and then the library's example", async () => {
  const project = createProject();
  await runLines(project, commandsOf("README.md"));
  mkdirSync(join(project.directory, "node_modules"));
  symlinkSync(ROOT, join(project.directory, "node_modules/connector"));
  project.write("example.mjs", blocks("docs/commands.md", "js")[0]);
  await runLines(project, ['"$NODE" example.mjs']);
  expect(await project.value("select max(_generation_id) from messages")).toBe(4);
});

test("the commands of the pages on removing, erasing and copying run", async () => {
  const { source } = await startSprout();
  const project = createProject({ source, streams: { messages: {} } });
  await project.ok("sync");
  await runLines(project, [
    ...commandsOf("docs/removing.md"),
    ...commandsOf("docs/privacy.md").map((line) => `${line} --yes`),
  ]);
  const prod = { source, streams: { messages: {} }, destination: { type: "duckdb", config: { path: "prod.duckdb" } } };
  project.write("connector.yaml", stringify({ connections: { main: { source, streams: { messages: {} } }, prod } }));
  await runLines(
    project,
    commandsOf("docs/copying.md").map((line) => line.replace("trial", "main")),
  );
  expect(await project.ok("sql", "select distinct _generation_id from messages", "--connection", "prod")).toEqual([
    { _generation_id: 1 },
  ]);
});

test("the commands of the archive, schedule and report pages run", async () => {
  const { source } = await startSprout();
  const schedules = { nightly: { cron: "0 3 * * *", connection: "main" } };
  const project = createProject({ source, ...parse(blocks("docs/archive.md", "yaml")[0]) }, { schedules });
  await runLines(
    project,
    ["archive", "schedules", "report"].flatMap((page) => commandsOf(`docs/${page}.md`)),
  );
});

onSnowflake("the manual", (destination) => {
  test("Sprout to Snowflake runs from start to end", async () => {
    const { simulator, source } = await startSprout();
    const project = createProject();
    await project.ok("init");
    project.write(".env", `SPROUT_TOKEN=${simulator.token}\nSNOWFLAKE_KEY_PASSPHRASE=passphrase`);
    project.write("snowflake_key.p8", pem({ cipher: "aes-256-cbc", passphrase: "passphrase" }));
    const useStandIns = (yaml, snowflake = {}) => {
      const config = parse(yaml);
      Object.assign(config.connections.social.source.config, {
        base_url: simulator.url,
        start_date: source.config.start_date,
      });
      Object.assign(config.connections.social.destination.config, snowflake);
      project.write("connector.yaml", stringify(config));
    };
    const commands = commandsOf("docs/getting-started.md");
    useStandIns(readFileSync(project.config, "utf8"));
    await runLines(project, commands.splice(0, commands.lastIndexOf("connector check")));
    const { password, ...account } = destination.fresh().config;
    useStandIns(blocks("docs/getting-started.md", "yaml")[0], account);
    await runLines(project, commands);
    expect(await project.rows("select distinct _generation_id from messages")).toEqual([[1]]);
  });

  test("the commands of the Airbyte page run", async () => {
    const stream = {
      name: "messages",
      json_schema: { properties: { id: { type: "integer" } } },
      supported_sync_modes: ["incremental"],
      source_defined_cursor: true,
    };
    const project = scriptedProject("airbyte", [stream], { streams: { messages: { adopt: true } } });
    await duckdb.execute(project, "create table messages as select 1 as id");
    const commands = commandsOf("docs/airbyte.md");
    project.write("airbyte-state.json", JSON.stringify([state("messages", { id: 1 }).state]));
    project.write(
      "catalog.json",
      JSON.stringify({ streams: [{ stream, sync_mode: "incremental", destination_sync_mode: "append" }] }),
    );
    project.write("state.json", "[]");
    project.write("config.json", JSON.stringify((await startSprout()).source.config));
    await runLines(project, commands.slice(0, -1));
    project.write("config.json", JSON.stringify(destination.fresh().config));
    await runLines(project, commands.slice(-1), toLines([record("messages", { id: 1 })]));
    expect((await snowflakeEmulator().statements()).at(-1).sql).toBe("COMMIT");
  });
});
