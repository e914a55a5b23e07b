import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { promisify } from "node:util";
import { refresh, sync } from "connector";
import { describe, expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { peer, toLines } from "../protocol/support.js";
import { onSnowflake } from "../support/destinations.js";
import { times } from "../support/json-project.js";
import { hasPython } from "../support/peers.js";
import { COMMAND, createProject } from "../support/project.js";

const INSTALLING = { timeout: 600_000 };
const FAKER = { count: 40, seed: 1, records_per_slice: 10, parallelism: 1, always_updated: false };
const BY_GENERATION = "select _generation_id, count(*) from users group by 1 order by 1";

async function fakerThroughBothRefreshes(destination) {
  const source = { type: "airbyte", command: [await peer("faker", "source-faker")], config: FAKER };
  const project = createProject({ source, destination, streams: { users: {} } });
  await project.ok("sync");
  project.configure({ source: { ...source, config: { ...FAKER, count: 30 } } });
  await refresh({ config: project.config, mode: "retain" });
  expect(await project.rows(BY_GENERATION)).toEqual([
    [0, 10],
    [1, 30],
  ]);
  await refresh({ config: project.config, mode: "remove" });
  expect(await project.rows(BY_GENERATION)).toEqual([[2, 30]]);
  expect(await project.value("select count(*) from users where _meta is not null or _extra is not null")).toBe(0);
}

onSnowflake("Airbyte's faker source", (destination) => {
  test("syncs, and takes both refreshes", INSTALLING, () => fakerThroughBothRefreshes(destination.fresh()));
});

describe.skipIf(!hasPython("published Airbyte and Singer connectors"))("published connectors", INSTALLING, () => {
  test("Airbyte's faker source syncs into DuckDB, and takes both refreshes", () =>
    fakerThroughBothRefreshes({ type: "duckdb" }));

  test("source-faker read | connector airbyte write", async () => {
    const project = createProject({ source: { type: "sprout" } });
    const stream = {
      name: "users",
      json_schema: { properties: { id: { type: "integer" } } },
      supported_sync_modes: ["full_refresh", "incremental"],
    };
    project.write(
      "catalog.json",
      JSON.stringify({ streams: [{ stream, sync_mode: "incremental", destination_sync_mode: "overwrite" }] }),
    );
    project.write("faker.json", JSON.stringify(FAKER));
    project.write("duckdb.json", "{}");
    const pipe =
      '"$1" read --config faker.json --catalog catalog.json | "$2" "$3" airbyte write --destination duckdb --config duckdb.json --catalog catalog.json';
    const { stdout } = await promisify(execFile)(
      "sh",
      ["-c", pipe, "sh", await peer("faker", "source-faker"), process.execPath, COMMAND],
      { cwd: project.directory },
    );
    expect([stdout, await project.rows(BY_GENERATION)]).toEqual([
      expect.stringContaining("destinationStats"),
      [[1, 40]],
    ]);
  });

  test("a manifest whose API fails half-way resumes, and appends no row twice", async () => {
    const asked = [];
    const events = times(12, (id) => ({ id: `${id}`, at: `2026-01-0${Math.ceil(id / 3)}T0${id % 3}:00:00Z` }));
    // The CDK reads the four days side by side, so the last one arrives although the third has failed.
    const server = createServer((request, response) => {
      const { from, to } = Object.fromEntries(new URL(request.url, "http://api").searchParams);
      asked.push(from);
      const fails = from === "2026-01-03T00:00:00Z";
      response.writeHead(fails ? 418 : 200, { "content-type": "application/json" });
      response.end(JSON.stringify({ events: fails ? [] : events.filter(({ at }) => at >= from && at <= to) }));
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => void server.close());

    const project = createProject({
      source: {
        type: "airbyte",
        command: [await peer("cdk", "source-declarative-manifest")],
        args: ["--manifest-path", "manifest.yaml"],
      },
      streams: { events: { deduplication: { strategy: "none" } } },
    });
    project.write(
      "manifest.yaml",
      stringify(manifest(`http://127.0.0.1:${server.address().port}`), { version: "1.1" }),
    );
    expect((await sync({ config: project.config })).streams).toMatchObject([{ attempts: 2 }]);
    expect(await project.rows("select count(*), count(distinct id) from events")).toEqual([[12, 12]]);
    expect(asked.filter((from) => from.startsWith("2026-01-01"))).toHaveLength(1);
  });

  test("tap-jsonl syncs, goes on from its bookmark, and refreshes", async () => {
    const project = createProject({
      source: {
        type: "singer",
        command: [await peer("singer", "tap-jsonl")],
        config: { path: "*.jsonl", stream_name: "users", primary_keys: ["id"] },
      },
    });
    project.write("first.jsonl", toLines(times(3, (id) => ({ id, name: "first" }))));
    await project.ok("sync");
    project.write(
      "second.jsonl",
      toLines([
        { id: 3, name: "second" },
        { id: 4, name: "second" },
      ]),
    );
    await sync({ config: project.config });
    expect((await project.rows("select name from users order by id")).flat()).toEqual([
      "first",
      "first",
      "second",
      "second",
    ]);
    expect((await project.ok("state", "export")).bookmarks.users).toBeDefined();
    await refresh({ config: project.config, mode: "remove" });
    expect(await project.rows(BY_GENERATION)).toEqual([[1, 4]]);
  });
});

function manifest(url_base) {
  const format = "%Y-%m-%dT%H:%M:%SZ";
  const failOnce = { type: "HttpResponseFilter", action: "FAIL", http_codes: [418], failure_type: "transient_error" };
  const events = {
    type: "DeclarativeStream",
    name: "events",
    schema_loader: {
      type: "InlineSchemaLoader",
      schema: { type: "object", properties: { id: { type: "string" }, at: { type: "string", format: "date-time" } } },
    },
    retriever: {
      type: "SimpleRetriever",
      requester: {
        type: "HttpRequester",
        url_base,
        path: "/events",
        error_handler: { type: "DefaultErrorHandler", response_filters: [failOnce] },
      },
      record_selector: { type: "RecordSelector", extractor: { type: "DpathExtractor", field_path: ["events"] } },
    },
    incremental_sync: {
      type: "DatetimeBasedCursor",
      cursor_field: "at",
      datetime_format: format,
      start_datetime: "2026-01-01T00:00:00Z",
      end_datetime: "2026-01-04T23:59:59Z",
      step: "P1D",
      cursor_granularity: "PT1S",
      end_time_option: { type: "RequestOption", field_name: "to", inject_into: "request_parameter" },
      start_time_option: { type: "RequestOption", field_name: "from", inject_into: "request_parameter" },
    },
  };
  const spec = { type: "Spec", connection_specification: { type: "object", properties: {} } };
  return {
    version: "6.0.0",
    type: "DeclarativeSource",
    check: { type: "CheckStream", stream_names: ["events"] },
    streams: [events],
    spec,
  };
}
