import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { history, status as statusOf } from "connector";
import { apiKey, basic, bearer, clientCredentials, cursorPages, ExactNumber, refreshToken, rest } from "connector/sdk";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { createProject } from "../support/project.js";
import { clientOf, projectOf, range, serve, status, testContext } from "./support.js";

const schema = z.object({ id: z.int() });
const get = (client, path = "items") => client.json({ path });
const failure = (promise) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  );

describe("deadlines", () => {
  test.each([
    ["never answers", () => {}, /^items: .*Headers Timeout/],
    ["stops mid-body", (response) => void response.write("[1,"), /^items: .*(Body Timeout|took over)/],
  ])("a server that %s is given up on, and earlier pages are kept", async (_, hang, message) => {
    const server = await serve(({ query }, response) => (query.at ? hang(response) : { data: [{ id: 1 }], next: 2 }));
    const paging = { records: "data", paginate: cursorPages({ param: "at", next: "next" }) };
    const project = projectOf(
      (context) => ({
        items: rest({ baseUrl: server.url, ...paging }, context).stream({ schema, primaryKey: ["id"], request: "/" }),
      }),
      { request_timeout: "150ms", streams: { items: { load_strategy: "incremental" } } },
    );
    // An attempt that made progress is followed by another, which would show nothing more.
    const stop = new AbortController();
    const logs = [];
    const onEvent = ({ type, stream, message }) => type === "log" && logs.push(`${stream}: ${message}`) && stop.abort();
    await failure(project.sync({ signal: stop.signal, onEvent }));
    expect(logs[0]).toMatch(message);
    expect(server.requests.filter(({ query }) => query.at).length).toBeLessThanOrEqual(5);
    expect(await project.rows("select id from items")).toEqual([[1]]);
  });

  test("a body that trickles for ever is given up on", async () => {
    const server = await serve((_, response) => {
      const drip = setInterval(() => response.write(" "), 2);
      response.on("close", () => clearInterval(drip));
    });
    const context = testContext({ http: { timeout: 10, firstRetryWait: 1 } });
    await expect(get(clientOf(server, {}, context))).rejects.toThrow(/took over|Timeout/);
  });
});

describe("retries", () => {
  test.each([
    ["a part of the body", (response) => void response.writeHead(206, { "content-range": "bytes 0-1/9" }).end("[]")],
    ["a cut connection", (response) => void response.write('[{"id"', () => response.destroy())],
    ["half a document", () => '[{"id"'],
    ["202 with an empty list", (response) => status(response, 202, {}, "[]")],
    ["403 with Retry-After", (response) => status(response, 403, { "retry-after": "0" })],
    ["503", (response) => status(response, 503)],
    ["429 without Retry-After", (response) => status(response, 429)],
  ])("%s is asked for again", async (_, fault) => {
    const server = await serve((_, response, number) => (number < 3 ? fault(response) : [{ id: 1 }]));
    expect(await get(clientOf(server))).toEqual([{ id: 1 }]);
    expect(server.requests).toHaveLength(3);
  });

  test.each([
    [400, "fatal", 1],
    [401, "config", 1],
    [500, "transient", 5],
    [504, "transient", 2],
    [429, "fatal", 20],
  ])("a lasting %i is %s after %i requests", async (code, kind, requests) => {
    const server = await serve((_, response) => status(response, code));
    const context = testContext({ http: { timeout: 30_000, firstRetryWait: 0 } });
    expect(await failure(get(clientOf(server, {}, context)))).toMatchObject({ kind });
    expect(server.requests).toHaveLength(requests);
  });

  test("six Retry-Afters in a row are each waited for", async () => {
    const arrivals = [];
    const server = await serve((_, response, number) => {
      arrivals.push(Date.now());
      return number <= 6 ? status(response, 429, { "retry-after": "0.03" }) : [];
    });
    expect(await get(clientOf(server))).toEqual([]);
    expect(Math.min(...range(6).map((index) => arrivals[index] - arrivals[index - 1]))).toBeGreaterThanOrEqual(30);
  });

  test("a wait beyond the budget fails at once, saying when to resume", async () => {
    const server = await serve((_, response) => status(response, 429, { "retry-after": "7200" }));
    await expect(get(clientOf(server))).rejects.toThrow("Run again in 2h to resume");
    expect(server.requests).toHaveLength(1);
  });
});

describe("requests and replies", () => {
  test("numbers keep every digit, in a zipped reply and back in a request", async () => {
    const body = gzipSync('{"id":9007199254740993,"price":12345678901234.56789}');
    const server = await serve((_, response) => status(response, 200, { "content-encoding": "gzip" }, body));
    const client = clientOf(server);
    const { id, price } = await get(client);
    expect([id, price]).toEqual([new ExactNumber("9007199254740993"), new ExactNumber("12345678901234.56789")]);
    await client.json({ path: ["items", id], query: { after: id }, body: { id } });
    expect(server.requests[1]).toMatchObject({ path: `/items/${id}`, query: { after: `${id}` }, body: `{"id":${id}}` });
  });

  test("text in a path or a query stays text", async () => {
    const server = await serve(() => []);
    const client = clientOf(server);
    await client.json({ path: ["a/../b?c#d"], query: { q: "x&y=z", tag: ["a", "b"], none: null } });
    expect(server.requests[0].url.href).toBe(`${server.url}/a%2F..%2Fb%3Fc%23d?q=x%26y%3Dz&tag=a&tag=b`);
    for (const segment of ["..", "", undefined])
      await expect(client.json({ path: ["items", segment] })).rejects.toThrow("cannot be a segment");
    expect(await failure(client.json({ path: "", headers: { "x-name": "a\r\nb: c" } }))).toMatchObject({
      kind: "fatal",
    });
  });

  test("a redirect is followed, and another origin gets no credentials", async () => {
    const elsewhere = await serve(() => [{ id: 1 }]);
    const home = await serve(({ path, url }, response) =>
      status(response, 302, { location: path === "/items" ? "moved" : `${elsewhere.url}/file${url.search}&page=2` }),
    );
    const client = clientOf(home, { auth: apiKey("key-in-query", { query: "key" }), headers: { "x-account": "7" } });
    expect(await get(client)).toEqual([{ id: 1 }]);
    expect(home.requests[1]).toMatchObject({
      path: "/moved",
      query: { key: "key-in-query" },
      headers: { "x-account": "7" },
    });
    expect(elsewhere.requests[0].query).toEqual({ page: "2" });
    expect(elsewhere.requests[0].headers).not.toHaveProperty("x-account");
    await expect(client.json({ path: "items", body: { key: "key-in-query" } })).rejects.toThrow("another origin");
  });

  test("endless redirects stop", async () => {
    const server = await serve((_, response) => status(response, 307, { location: "/again" }));
    await expect(get(clientOf(server))).rejects.toThrow("redirected over 5 times");
  });

  test("a key in the query is in no error, log line or history", async () => {
    const key = "s3cr/et+k ey";
    const server = await serve(({ url, query }, response) =>
      status(response, 400, {}, `bad ${url.search} ${query.key}`),
    );
    const project = projectOf((context) => ({
      items: rest({ baseUrl: server.url, auth: apiKey(key, { query: "key" }) }, context).stream({
        schema,
        request: "/",
      }),
    }));
    const events = [];
    const error = await failure(project.sync({ onEvent: (event) => events.push(event) }));
    expect(server.requests[0].query.key).toBe(key);
    expect(error.message).toMatch(/^items: .* answered 400 \(bad \?key=\*\*\* \*\*\*\)/);
    expect(JSON.stringify([error.stack, events, await history(project.options)])).not.toContain("s3cr");
  });
});

describe("auth", () => {
  test.each([
    [bearer("a-token"), { authorization: "Bearer a-token" }],
    [apiKey("an-api-key", { header: "X-Api-Key" }), { "x-api-key": "an-api-key" }],
    [basic("ada", "pässword"), { authorization: "Basic YWRhOnDDpHNzd29yZA==" }],
  ])("sends %#", async (auth, headers) => {
    const server = await serve(() => []);
    await get(clientOf(server, { auth }));
    expect(server.requests[0].headers).toMatchObject(headers);
  });

  /** Each refresh token works once, and only the newest access token is valid. */
  async function oauthServer({ lifetime = 3600, onUse = () => {} } = {}) {
    const state = { issued: 0, isExpired: false, isRevoked: false };
    const server = await serve(({ path, body, headers }, response) => {
      if (path !== "/token") {
        onUse(headers.authorization);
        const isValid = !state.isExpired && headers.authorization === `Bearer access-${state.issued}`;
        return isValid ? [{ id: 1 }] : status(response, 401);
      }
      const refresh = new URLSearchParams(body).get("refresh_token");
      if (state.isRevoked || (refresh && refresh !== `refresh-${state.issued}`))
        return status(response, 400, {}, '{"error":"invalid_grant"}');
      state.isExpired = false;
      const number = ++state.issued;
      return { access_token: `access-${number}`, refresh_token: `refresh-${number}`, expires_in: lifetime };
    });
    return {
      ...server,
      state,
      client: { tokenUrl: `${server.url}/token`, clientId: "app", clientSecret: "app-secret" },
    };
  }

  test("client credentials are renewed once for all who get 401 together", async () => {
    const server = await oauthServer();
    const client = clientOf(server, { auth: clientCredentials({ ...server.client, clientAuth: "basic" }) });
    await Promise.all(range(3).map(() => get(client)));
    server.state.isExpired = true;
    await Promise.all(range(3).map(() => get(client)));
    expect(server.state.issued).toBe(2);
    expect(server.requests[0]).toMatchObject({
      body: "grant_type=client_credentials",
      headers: { authorization: /^Basic/ },
    });
  });

  test("a token is renewed before it expires", async () => {
    const server = await oauthServer();
    const client = clientOf(server, { auth: clientCredentials(server.client) });
    await get(client);
    const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 3_500_000);
    await get(client).finally(() => clock.mockRestore());
    expect(server.requests.map(({ path }) => path)).toEqual(["/token", "/items", "/token", "/items"]);
  });

  test("a rotating token is refreshed once, stored before use, and found by the next runs", async () => {
    const unstored = [];
    const files = () =>
      readdirSync(join(project.directory, "state/credentials"))
        .filter((name) => name.endsWith(".json"))
        .map((name) => join(project.directory, "state/credentials", name));
    const server = await oauthServer({
      onUse(header) {
        const stored = JSON.parse(readFileSync(files()[0], "utf8"));
        if (Number(header.split("-")[1]) > Number(stored.refresh.split("-")[1])) unstored.push(header);
      },
    });
    const project = projectOf((context) => {
      // Two clients with a copy of the token each, as two processes would have.
      const stream = () =>
        rest(
          { baseUrl: server.url, auth: refreshToken({ ...server.client, refreshToken: "refresh-0" }) },
          context,
        ).stream({
          schema,
          request: "/items",
        });
      return { first: stream(), second: stream() };
    });
    await project.sync();
    await project.sync();
    expect(server.state.issued).toBe(1);
    server.state.isExpired = true;
    await project.sync();
    expect([server.state.issued, unstored, statSync(files()[0]).mode & 0o777]).toEqual([2, [], 0o600]);

    Object.assign(server.state, { isExpired: true, isRevoked: true });
    server.requests.length = 0;
    const error = await failure(project.sync({ streams: ["first"] }));
    expect([error.kind, server.requests.length]).toEqual(["config", 2]);
    expect(error.message).toContain("Authorise the application again");
  });
});

test("streams and processes share one rate limit, which status counts", async () => {
  const server = await serve(() => [{ id: 1 }]);
  const project = createProject();
  project.write(
    "source.ts",
    `import { defineSource, rest } from "connector/sdk";
    import { z } from "zod";
    export default defineSource({ name: "limited", config: z.object({}), streams(_, context) {
      const api = rest({ baseUrl: "${server.url}", rateLimit: { requests: 3, per: "1h", monthly: 5000 } }, context);
      const stream = () => api.stream({ schema: z.object({ id: z.int() }), request: "/" });
      return { a: stream(), b: stream() };
    } });`,
  );
  project.configure({ source: { type: "./source.ts" } });
  await project.ok("sync");
  const second = project.start("sync");
  await second.logged(/Waiting \d+m for the rate limit/);
  await vi.waitFor(() => expect(server.requests).toHaveLength(3), { timeout: 30_000 });
  await second.kill();
  expect(server.requests).toHaveLength(3);
  expect((await statusOf({ config: project.config })).requests).toMatchObject([{ requests: 3, quota: 5000 }]);
  expect((await project.run("status")).stdout).toMatch(/Requests to http:.* in \d{4}-\d\d: 3 of 5,000/);
});
