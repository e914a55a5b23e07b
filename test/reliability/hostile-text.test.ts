import { readdirSync } from "node:fs";
import { join } from "node:path";
import { discover, refresh, sync } from "connector";
import { printable } from "connector/contracts";
import { defineSource } from "connector/sdk";
import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { onEachDestination } from "../support/destinations.js";
import { createProject, temporaryFolder } from "../support/project.js";
import { startSprout } from "../support/sprout.js";
import { hostileText } from "./hostile.js";

function sourceOf(name, fields, records) {
  const stream = {
    describe: () => ({ fields, primaryKey: [fields[0].name] }),
    async *read() {
      yield { records };
    },
  };
  return {
    source: async () =>
      defineSource({ name: "hostile", config: z.object({}), streams: () => Object.fromEntries([[name, stream]]) }),
  };
}

onEachDestination("hostile text", (destination) => {
  test("stays text in stream names, field names, values and paths", async () => {
    const sample = fc.record({
      stream: hostileText,
      names: fc.uniqueArray(hostileText, { minLength: 6, maxLength: 6 }),
      values: fc.uniqueArray(hostileText, { minLength: 40, maxLength: 40 }),
    });
    const run = async ({ stream, names, values }) => {
      const root = temporaryFolder();
      const project = createProject(
        {
          source: { type: "hostile" },
          destination: { config: { path: "it's a=b [x] *$1/main.duckdb" }, ...destination.fresh() },
          archive: { url: join(root, "archive") },
        },
        { state_dir: "it's a=b [x] \\ *?$1" },
      );
      const fields = names.map((name, index) => ({ name, type: index === 1 ? "json" : "string" }));
      const records = values.map((value) =>
        Object.fromEntries(fields.map(({ name, type }) => [name, type === "json" ? { [value]: value } : value])),
      );
      const options = { config: project.config, connectors: sourceOf(stream, fields, records) };
      await sync(options);
      await refresh({ ...options, mode: "remove" });

      const [{ table, columns }] = await discover(options);
      const quoted = (name) =>
        `"${destination.name === "snowflake" ? name.replace(/[a-z]/g, (letter) => letter.toUpperCase()) : name}"`;
      const rows = await project.rows(`select ${columns.map(({ name }) => quoted(name))} from ${quoted(table)}`);
      expect(rows.map((row) => JSON.stringify(row)).sort()).toEqual(
        records.map((each) => JSON.stringify(names.map((name) => each[name]))).sort(),
      );
      const files = readdirSync(root, { recursive: true }).filter((path) => path.endsWith(".gz"));
      expect(files).toEqual(
        Array(2).fill(expect.stringMatching(/^archive\/main\/[\w-]+\/full_refresh\/[\d-]+\/main\.[\w-]+\.jsonl\.gz$/)),
      );
    };
    await fc.assert(fc.asyncProperty(sample, run), {
      seed: 1,
      numRuns: destination.name === "snowflake" ? 2 : 6,
      endOnFailure: true,
    });
  });
});

test("no text reaches a terminal as a control code", () => {
  fc.assert(
    fc.property(
      fc.oneof(hostileText, fc.string({ unit: "binary" })),
      (text) => !/[\p{Cc}\u202e]/u.test(printable(text)),
    ),
    { seed: 1, numRuns: 1000 },
  );
});

test("no setting and no id from the API can add to a Sprout filter", async () => {
  const { simulator, source, messageRequests } = await startSprout({ messagesPerDay: 0 });
  const project = createProject({ source, streams: { messages: {} }, retry: { attempts: 1 } });
  const filter = /^(?:(?:group_id|customer_profile_id)\.eq\([\dNa,]+\)|\w+_time\.in\([\dT:.-]+\))$/;
  const attempt = async (text, place) => {
    const id = `2001),tag_id.eq(${text}`;
    const settings = {
      start_date: { start_date: `2026-01-01${id}` },
      profile_ids: { profile_ids: [id] },
      group_ids: { group_ids: [id] },
    }[place];
    project.configure({ source: { ...source, config: { ...source.config, ...settings } } });
    const listed = { customer_profile_id: place === "profile" ? id : 2001, groups: [place === "group" ? id : 301] };
    const fault = simulator.inject({
      when: ({ path }) => path.endsWith("/customer"),
      status: 200,
      body: JSON.stringify({ data: [listed] }),
    });
    await expect(sync({ config: project.config })).rejects.toThrow();
    fault.remove();
  };
  await fc.assert(
    fc.asyncProperty(
      hostileText,
      fc.constantFrom("start_date", "profile_ids", "group_ids", "profile", "group"),
      attempt,
    ),
    { seed: 1, numRuns: 20 },
  );
  expect(
    messageRequests()
      .flatMap(({ body }) => body.filters)
      .filter((each) => !filter.test(each)),
  ).toEqual([]);
});
