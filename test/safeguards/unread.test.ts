import { expect, test } from "vitest";
import { z } from "zod";
import { apiOf, projectOf, serve, sourceOf, status, testContext } from "../authoring/support.js";
import { createProject } from "../support/project.js";
import { ago, DAY, startSprout } from "../support/sprout.js";

test.for([
  [403, ["the API answered a request with 403"]],
  [404, []],
])("a partition that emptyOn skips for a %i leaves %j unread, in its children too", async ([code, expected]) => {
  const server = await serve(({ path }, response) => (path === "/us" ? status(response, code) : [{ id: 1 }]));
  const api = apiOf(server, { emptyOn: [403, 404] });
  const schema = z.object({ id: z.int() });
  const parent = api.stream({ schema, partitions: ["eu", "us"], request: ({ partition }) => ({ path: partition }) });
  const child = api.stream({ schema, parent, request: "child" });
  const source = await sourceOf(() => ({ parent, child })).open({}, testContext());
  for (const stream of ["parent", "child"]) {
    const request = { stream, state: null, incremental: false, now: Date.now(), overlap: 0, buffer: 0 };
    const unread = new Set();
    for await (const batch of source.read([request], new AbortController().signal)) unread.add(batch.unread);
    expect([...unread].filter(Boolean)).toEqual(expected);
  }
});

test.for([
  [["refresh", "--remove"], {}],
  [["refresh", "--retain", "--keep", "1"], {}],
  [["backfill", "--since", "30d", "--remove"], {}],
  [["sync"], { load_strategy: "full_refresh" }],
])("%j keeps the rows of an X profile that Sprout refuses, with %j", async ([command, messages]) => {
  const profiles = ["twitter", "facebook", "facebook", "facebook"].map((network_type, id) => ({
    customer_profile_id: 2001 + id,
    network_type,
    name: "Acme",
    native_name: "acme",
    native_id: `${id}`,
    groups: [301],
  }));
  const { simulator, source } = await startSprout({
    since: ago(5 * DAY),
    profiles,
    readings: { xWithoutLicence: "forbidden" },
  });
  const project = createProject({ source, streams: { messages } });
  const onX = () => project.value("select count(*) from messages where customer_profile_id = 2001");
  await project.ok("sync");
  const loaded = await onX();
  expect(loaded).toBeGreaterThan(0);

  simulator.features.x = false;
  const refusal = { code: 3, stderr: expect.stringMatching(/not complete.*X profiles/) };
  expect([await project.run(...command), await project.run(...command)]).toMatchObject([refusal, refusal]);
  expect(await onX()).toBe(loaded);
  await project.ok(...command, "--allow-shrink");
  expect(await onX()).toBe(0);
});

test.for(["full_refresh", "historical"])(
  "a %s stream loses no row to a refused partition, and goes on once it is back",
  async (load_strategy) => {
    const api = { refused: "/asia", eu: [1, 2, 3] };
    const server = await serve(({ path }, response) =>
      path === api.refused ? status(response, 403) : ({ "/eu": api.eu, "/us": [9] }[path] ?? []).map((id) => ({ id })),
    );
    const items = apiOf(server, { emptyOn: [403] }).stream({
      schema: z.object({ id: z.int() }),
      primaryKey: ["id"],
      partitions: ["eu", "us", "asia"],
      request: ({ partition }) => ({ path: partition }),
    });
    const project = projectOf(() => ({ items }), { streams: { items: { load_strategy } } });
    await project.sync();
    await project.sync();
    api.refused = "/us";
    await expect(project.sync()).rejects.toThrow("403");
    Object.assign(api, { refused: "", eu: [1, 2] });
    expect((await project.sync()).streams).toMatchObject([{ removed: 1 }]);
  },
);
