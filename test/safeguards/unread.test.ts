import { expect, test } from "vitest";
import { z } from "zod";
import { apiOf, serve, sourceOf, status, testContext } from "../authoring/support.js";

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
