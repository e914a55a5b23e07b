import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { hasPython } from "../support/peers.js";
import { createProject } from "../support/project.js";
import { ago, HOUR, startSprout } from "../support/sprout.js";
import { assertProtocol, fromLines, record, state, status, toLines } from "./support.js";

const WRITE = ["airbyte", "write", "--destination", "duckdb", "--config", "config.json", "--catalog", "catalog.json"];
const COMPLETE = status("items", "COMPLETE");

function destinationProject() {
  const project = createProject({ source: { type: "sprout" } });
  project.write("config.json", "{}");
  const start = (settings) => {
    const stream = {
      name: "items",
      json_schema: { properties: { id: { type: "integer" }, version: { type: "integer" } } },
    };
    project.write(
      "catalog.json",
      JSON.stringify({ streams: [{ stream, sync_mode: "incremental", destination_sync_mode: "append", ...settings }] }),
    );
    return project.start(...WRITE);
  };
  const write = (settings, messages) => {
    const run = start(settings);
    run.child.stdin.end(toLines(messages));
    return run.exited;
  };
  const generation = (generation_id, minimum_generation_id, id, ending = [COMPLETE]) =>
    write({ generation_id, minimum_generation_id }, [record("items", { id }), state("items", { id }), ...ending]);
  return {
    ...project,
    start,
    write,
    generation,
    table: () => project.rows("select id, _generation_id from items order by 1"),
  };
}

test("write removes older generations only when the stream is complete, and resumes across attempts", async () => {
  const { generation, table } = destinationProject();
  await generation(41, 0, 1);
  const cut = await generation(42, 42, 2, [record("items", { id: 99 })]);
  expect([cut.code, fromLines(cut.stdout).filter(({ type }) => type === "STATE").length, await table()]).toEqual([
    1,
    1,
    [[1, 41]],
  ]);
  await generation(42, 42, 3);
  await generation(42, 42, 4);
  expect(await table()).toEqual([
    [2, 42],
    [3, 42],
    [4, 42],
  ]);
  await generation(1, 1, 5);
  expect(await table()).toEqual([[5, 1]]);
});

test("write keeps a cancelled refresh's rows, and honours a minimum between generations", async () => {
  const { generation, table } = destinationProject();
  await generation(41, 0, 1);
  await generation(42, 42, 2, [status("items", "INCOMPLETE")]);
  await generation(43, 0, 3);
  expect(await table()).toEqual([
    [1, 41],
    [2, 42],
    [3, 43],
  ]);
  await generation(44, 43, 4);
  expect(await table()).toEqual([
    [3, 43],
    [4, 44],
  ]);
});

test("a cancelled refresh's record outlasts an older generation's row that has a higher cursor", async () => {
  const { write, rows } = destinationProject();
  const stream = { name: "items", json_schema: { properties: { id: { type: "integer" }, v: { type: "integer" } } } };
  const deduplicated = { stream, destination_sync_mode: "append_dedup", primary_key: [["id"]], cursor_field: ["v"] };
  const send = (generation_id, minimum_generation_id, data, ending) =>
    write({ ...deduplicated, generation_id, minimum_generation_id }, [
      record("items", data),
      state("items", data),
      ending,
    ]);
  await send(1, 0, { id: 1, v: 5 }, COMPLETE);
  await send(2, 2, { id: 1, v: 4 }, status("items", "INCOMPLETE"));
  await send(3, 2, { id: 2, v: 5 }, COMPLETE);
  expect(await rows("select id, v, _generation_id from items order by 1")).toEqual([
    [1, 4, 2],
    [2, 5, 3],
  ]);
});

test("write echoes no STATE whose rows were not committed", async () => {
  const project = destinationProject();
  const run = project.start({});
  run.child.stdin.write(toLines([record("items", { id: 1 }), state("items", { id: 1 }), "a stray line"]));
  await vi.waitFor(() => expect(run.output.stdout).toContain("a stray line"), { timeout: 60_000 });
  expect((await run.kill()).stdout).not.toContain("STATE");
});

describe.skipIf(!hasPython("Airbyte's own models"))("what we print fits Airbyte's models", { timeout: 600_000 }, () => {
  test("as a destination, which deduplicates and echoes each state with its count", async () => {
    const project = destinationProject();
    const first = state("items", { n: 1 });
    first.state.id = 17;
    const messages = [
      record("items", { id: 1, version: 2 }, { emitted_at: 1234 }),
      record("items", { id: 1, version: 1 }),
      first,
      state("items", { n: 2 }),
    ];
    const settings = {
      destination_sync_mode: "append_dedup",
      primary_key: [["id"]],
      cursor_field: ["version"],
      generation_id: 3,
      minimum_generation_id: 0,
      sync_id: 42,
    };
    const { stdout } = await project.write(settings, messages);
    expect(fromLines(stdout).map((message) => message.state)).toEqual([
      { ...first.state, destinationStats: { recordCount: 2 } },
      { ...messages[3].state, destinationStats: { recordCount: 0 } },
    ]);
    expect(await project.rows("select version, _extracted_at, _sync_id from items")).toEqual([
      [2, "1970-01-01T00:00:01.234Z", "00000000-0000-0000-0000-000000000042"],
    ]);

    const spec = await project.run("airbyte", "spec", "--destination", "snowflake");
    const checked = await project.run("airbyte", "check", "--destination", "duckdb", "--config", "config.json");
    expect(fromLines(spec.stdout)[0].spec.connectionSpecification.properties.password.airbyte_secret).toBe(true);
    expect(checked.stdout).toContain("SUCCEEDED");
    await assertProtocol(stdout + spec.stdout + checked.stdout);
  });

  test("as a source that hands a rotated token back", async () => {
    const server = createServer((_, response) =>
      response.end('{"access_token":"access-1","refresh_token":"refresh-2"}'),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const project = createProject();
    const config = { url: `http://127.0.0.1:${server.address().port}`, token: "refresh-1" };
    project.write("config.json", JSON.stringify(config));
    project.write(
      "source.mjs",
      `import { defineSource, HttpClient, refreshToken } from "connector/sdk"; import { z } from "zod";
       const connect = ({ url, token }, context) =>
         new HttpClient({ baseUrl: url, auth: refreshToken({ tokenUrl: url, clientId: "id", refreshToken: token }) }, context);
       export default defineSource({ name: "rotating", config: z.any(), connect, check: (http) => http.json({ path: "" }), streams: () => ({}) });`,
    );
    const { stdout } = await project.run("airbyte", "check", "--source", "./source.mjs", "--config", "config.json");
    expect(fromLines(stdout)[0].control.connectorConfig.config).toEqual({ ...config, token: "refresh-2" });
    await assertProtocol(stdout);
  });

  test("as a source, which goes on from its state", async () => {
    const { simulator, source, guidsBefore } = await startSprout();
    for (const { guid, created_time } of simulator.messages())
      if (created_time > ago(HOUR)) simulator.deleteMessage(guid);
    const project = createProject();
    let printed = "";
    const airbyte = async (command, ...args) => {
      const { stdout } = await project.run(
        "airbyte",
        command,
        "--source",
        "sprout",
        "--config",
        "config.json",
        ...args,
      );
      printed += stdout;
      return fromLines(stdout);
    };
    project.write("config.json", JSON.stringify({ ...source.config, token: "wrong-token" }));
    expect(await airbyte("check")).toMatchObject([{ connectionStatus: { status: "FAILED" } }]);
    project.write("config.json", JSON.stringify(source.config));
    await airbyte("spec");
    const [{ catalog }] = await airbyte("discover");
    const streams = [{ name: "absent" }, catalog.streams.find(({ name }) => name === "messages")].map((stream) => ({
      stream,
      sync_mode: "incremental",
      destination_sync_mode: "append",
    }));
    project.write("catalog.json", JSON.stringify({ streams }));

    const messages = await airbyte("read", "--catalog", "catalog.json");
    expect(messages.flatMap((each) => each.record?.data.guid ?? []).sort()).toEqual(guidsBefore(ago(HOUR)));
    expect(
      messages.flatMap((each) => each.trace?.stream_status?.status ?? each.trace?.error.failure_type ?? []),
    ).toEqual(["STARTED", "config_error", "INCOMPLETE", "STARTED", "COMPLETE"]);
    project.write("state.json", JSON.stringify([messages.findLast(({ type }) => type === "STATE").state]));
    expect(
      (await airbyte("read", "--catalog", "catalog.json", "--state", "state.json")).filter(
        ({ type }) => type === "RECORD",
      ),
    ).toEqual([]);
    await assertProtocol(printed);
  });
});
