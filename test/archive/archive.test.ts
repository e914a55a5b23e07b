import { spawn } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { S3 } from "@aws-sdk/client-s3";
import { check, sync } from "connector";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createJsonProject, day, times } from "../support/json-project.js";
import { hasPython } from "../support/peers.js";
import { temporaryFolder } from "../support/project.js";
import { pythonEnvironment } from "../support/python.js";

vi.stubEnv("AWS_EC2_METADATA_DISABLED", "true");
vi.stubEnv("AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED", "true");

const timed = { fields: { id: "integer", email: "string", at: "timestamp" }, key: ["id"], cursor: "at" };
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.includes(".json"))
    .sort();
const recordsOf = (bytes) =>
  gunzipSync(bytes)
    .toString()
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

/** The records in the files that a manifest lists. */
function listedRecords(folder) {
  const manifests = filesIn(folder)
    .filter((name) => name.endsWith(".json"))
    .map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")));
  return manifests
    .flatMap(({ files }) => files.flatMap(({ key }) => recordsOf(readFileSync(join(folder, key)))))
    .sort((a, b) => a.id - b.id);
}

function archivedProject(settings, records, connection = {}) {
  const folder = temporaryFolder();
  return {
    folder,
    project: createJsonProject({ ...timed, records }, settings, {
      archive: { url: folder, domain: "sales" },
      ...connection,
    }),
  };
}

test("each strategy has its own layout, and a second run on a day overwrites nothing", async () => {
  const records = [
    { id: 1, at: "2026-03-01T23:30:00-05:00" },
    { id: 2, at: "2026-03-05T00:00:00Z" },
  ];
  const layouts = {};
  for (const load_strategy of ["full_refresh", "incremental", "historical"]) {
    const { folder, project } = archivedProject({ load_strategy }, records);
    await sync({ config: project.config });
    await project.ok("sync");
    const pattern = (name) =>
      name
        .replace(/\/[\d-]{10}(T[\d:]{8})?\//, (_, time) => (time ? "/TIME/" : "/DAY/"))
        .replace(/[\da-f-]{36}/, "COMMIT");
    layouts[load_strategy] = filesIn(folder)
      .map(pattern)
      .filter((name) => name.endsWith(".gz"));
  }
  expect(layouts).toEqual({
    full_refresh: times(2, () => "sales/items/full_refresh/DAY/main.COMMIT.jsonl.gz"),
    incremental: ["sales/items/incremental/TIME/main.COMMIT.jsonl.gz"],
    historical: ["2026-03-02", "2026-03-05"].map((date) => `sales/items/historical/TIME/${date}/main.COMMIT.jsonl.gz`),
  });
});

test("manifests list each committed record once, without excluded values, even if a run died before writing one", async () => {
  const records = times(45, (id) => ({ id, at: day(id), undeclared: true }));
  const { folder, project } = archivedProject({ exclude_columns: ["email"] }, []);
  project.serve(records.map((record) => ({ ...record, email: "a@example.com" })));
  await sync({ config: project.config, asOf: day(50) });
  for (const name of filesIn(folder)) if (name.includes("_manifest")) rmSync(join(folder, name));
  project.serve([...records, ...times(45, (id) => ({ id: 100 + id, at: day(100 + id) }))], { failAfter: 20 });
  await sync({ config: project.config });
  expect(listedRecords(folder).slice(0, 45)).toEqual(records);
  expect(listedRecords(folder)).toHaveLength(90);
});

test("if the archive cannot be written, nothing is committed", async () => {
  const { project } = archivedProject({}, [{ id: 1, at: day(1) }]);
  project.configure({ archive: { url: project.write("a-file", "") } });
  await expect(check({ config: project.config })).rejects.toThrow("The archive failed its check");
  await expect(sync({ config: project.config })).rejects.toThrow("ENOTDIR");
  expect(await project.value("select count(*) from items")).toBe(0);
});

describe.skipIf(!hasPython("the archive on S3"))("on S3", () => {
  async function startS3() {
    const bin = await pythonEnvironment(new URL("requirements.txt", import.meta.url));
    const server = spawn(join(bin, "python"), ["-m", "moto.server", "-H", "127.0.0.1", "-p", "0"]);
    onTestFinished(() => void server.kill("SIGKILL"));
    let log = "";
    server.stderr.on("data", (chunk) => {
      log += chunk;
    });
    const [endpoint] = await vi.waitUntil(() => /http:\/\/127\.0\.0\.1:\d+/.exec(log), { timeout: 60_000 });
    const client = new S3({
      endpoint,
      region: "us-east-1",
      forcePathStyle: true,
      credentials: { accessKeyId: "test-id", secretAccessKey: "test-key" },
    });
    return {
      client,
      archive: {
        url: "s3://lake/raw/",
        domain: "sales",
        endpoint,
        access_key_id: "test-id",
        secret_access_key: "test-key",
      },
    };
  }

  test("files arrive, the lifecycle rules are accepted, and erase and clear touch only their own files", {
    timeout: 600_000,
  }, async () => {
    const { client, archive } = await startS3();
    const records = [{ id: 1, at: day(1) }];
    const project = createJsonProject({ ...timed, records: [...records, { id: 2, at: day(2) }] }, {}, { archive });
    await expect(check({ config: project.config })).rejects.toMatchObject({
      kind: "config",
      message: expect.stringContaining("bucket does not exist"),
    });
    const Bucket = "lake";
    await client.createBucket({ Bucket });
    const neighbour =
      "raw/sales/items/incremental/2026-01-01T00:00:00/other-main.00000000-0000-0000-0000-000000000000.jsonl.gz";
    await client.putObject({ Bucket, Key: neighbour, Body: "theirs" });
    const keys = async () => (await client.listObjectsV2({ Bucket })).Contents.map(({ Key }) => Key);

    await project.ok("sync");
    expect((await project.ok("erase", "--where", "id=2", "--yes")).archivedRecords).toBe(1);
    const Key = (await keys()).find((key) => /^raw\/sales\/items\/incremental\/[^/]+\/main\./.test(key));
    expect(recordsOf(await (await client.getObject({ Bucket, Key })).Body.transformToByteArray())).toEqual(records);

    await client.putBucketLifecycleConfiguration({
      Bucket,
      LifecycleConfiguration: JSON.parse((await project.run("archive", "lifecycle")).stdout),
    });
    const { Rules } = await client.getBucketLifecycleConfiguration({ Bucket });
    expect(Rules.map(({ Filter, Expiration }) => [Filter.Prefix, Expiration.Days])).toEqual([
      ["raw/sales/items/full_refresh/", 90],
      ["raw/sales/items/incremental/", 30],
    ]);

    expect((await project.run("clear")).stderr).toMatch(/files in the archive s3:\/\/lake.*Time Travel.*next sync/);
    expect((await project.ok("clear", "--yes")).archiveFiles).toBe(2);
    expect(await keys()).toEqual([neighbour]);
  });
});
