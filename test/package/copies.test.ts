import { expect, test } from "vitest";
import { configOf, installedProject, packageFiles } from "./project.js";

const SOURCE = `
import { SOURCE_CHANGES } from "connector/contracts";
import * as sdk from "connector/sdk";
import { z } from "zod";
export { sdk };

const streamOf = (shape, records, more) =>
  sdk.defineStream({ schema: z.object(shape), ...more, async *read(scope) { yield records(scope); } });
const failing = (error) => streamOf({ id: z.int() }, () => { throw error(); });
const REPLY = '[{"id":9007199254740993,"price":12345678901234567.89,"body":{"id":9007199254740993}}]';
const IMITATION = '[{"body":{"text":"1","Symbol(connector.ExactNumber)":true,"connector.ExactNumber":true}}]';

export default sdk.defineSource({
  name: "acme",
  config: z.object({ token: sdk.secret() }),
  streams: ({ token }) => ({
    numbers: streamOf({ id: z.int(), price: sdk.decimal(), body: z.object({}) }, () => sdk.parseJson(REPLY)),
    imitation: streamOf({ body: z.object({}) }, () => sdk.parseJson(IMITATION)),
    changed: streamOf({ id: z.int() }, () => [
      { id: null, [SOURCE_CHANGES]: [{ field: "id", change: "NULLED", reason: "TOO_BIG" }] },
    ]),
    timed: streamOf({ at: z.iso.datetime() }, ({ since }) => [{ at: since.plus({ days: 1 }).toISO() }], {
      cursor: sdk.highestTime("at", { start: "2024-01-01" }),
    }),
    misconfigured: failing(() => new sdk.ConfigError("set the region")),
    refused: failing(() => new sdk.HttpError("GET /me", 401, "")),
    absent: failing(() => new sdk.ConnectorError("unavailable", "not in the plan")),
    leaking: failing(() => new Error(token + " and " + sdk.hideSecret("session-5678") + " were refused")),
  }),
});`;

const DESTINATION = `
import { ConfigError, ExactNumber, stringifyJson } from "connector/contracts";
import { z } from "zod";

export default {
  name: "vault",
  config: z.object({ account: z.unknown() }),
  open({ account }) {
    throw new ConfigError(stringifyJson({ account, isExact: account instanceof ExactNumber }));
  },
};`;

const source = { type: "acme", config: { token: "token-1234" } };

function projectWithCopy(files = {}) {
  const project = installedProject({
    ...packageFiles("acme", SOURCE),
    "connector.yaml": configOf({ source }),
    ...files,
  });
  project.nestCopiesIn("acme");
  return project;
}

test("a source with its own copy of the SDK loads exact numbers, types, times and changes", () => {
  const { connector } = projectWithCopy();
  const streams = ["numbers", "imitation", "changed", "timed"].flatMap((name) => ["--stream", name]);
  expect(connector("sync", ...streams)).toMatchObject({ status: 0 });
  const sql = `select id::text as id, price::text as price, body::text as body,
    (select body ->> 'text' from imitation) as imitation,
    (select _meta::text from changed) as changes,
    (select epoch("at")::int from timed) as epoch from numbers`;
  expect(JSON.parse(connector("sql", "--json", sql).stdout)).toEqual([
    {
      id: "9007199254740993",
      price: "12345678901234567.890000000",
      body: '{"id":9007199254740993}',
      imitation: "1",
      changes: expect.stringContaining("TOO_BIG"),
      epoch: Date.parse("2024-01-02") / 1000,
    },
  ]);
});

test("its errors keep their kinds, and its secrets are masked", () => {
  const { connector } = projectWithCopy();
  const streams = ["misconfigured", "refused", "absent", "leaking"].flatMap((name) => ["--stream", name]);
  expect(JSON.parse(connector("sync", "--json", ...streams).stdout).streams).toMatchObject([
    { failure: "config", attempts: 1 },
    { failure: "config", attempts: 1 },
    { status: "skipped", attempts: 1 },
    { failure: "transient", reason: "*** and *** were refused" },
  ]);
});

test("each copy knows the other's classes, and tells them apart", () => {
  const { node } = projectWithCopy({
    "compare.js": `
      import { sdk as theirs } from "acme";
      import * as ours from "connector/sdk";
      class Expired extends ours.ConfigError {}
      const classes = { ...ours, Expired };
      const names = ["ConnectorError", "ConfigError", "HttpError", "ExactNumber", "Expired"];
      const values = [
        new theirs.ConfigError(""), new theirs.HttpError("", 404, ""), new theirs.ExactNumber("1"), new Expired(""), null,
      ];
      const kinds = values.map((value) => names.filter((name) => value instanceof classes[name]).join());
      console.log(JSON.stringify([ours.ConfigError === theirs.ConfigError, ours.hasStatus(values[1], 404), ...kinds]));`,
  });
  expect(JSON.parse(node("compare.js").stdout)).toEqual([
    false,
    true,
    "ConnectorError,ConfigError",
    "ConnectorError,HttpError",
    "ExactNumber",
    "ConnectorError,ConfigError,Expired",
    "",
  ]);
});

test("a destination with its own copy gets exact numbers, and its ConfigError exits 2", () => {
  const destination = { type: "vault", config: { account: "ACCOUNT" } };
  const project = projectWithCopy({
    ...packageFiles("vault", DESTINATION),
    "connector.yaml": JSON.stringify(configOf({ source, destination })).replace('"ACCOUNT"', "9007199254740993"),
  });
  project.nestCopiesIn("vault");
  expect(project.connector("sync")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('{"account":9007199254740993,"isExact":true}'),
  });
});
