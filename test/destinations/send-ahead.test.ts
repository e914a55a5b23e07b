import { once } from "node:events";
import { readdirSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { sync } from "connector";
import { ConnectorError, defineSource } from "connector/sdk";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { connectors } from "../../packages/cli/src/registry.js";
import { onEachDestination } from "../support/destinations.js";
import { createProject } from "../support/project.js";

const page = (...ids) => ({ records: ids.map((id) => ({ id })) });

/** A proxy that announces a process id of its own, as a pooler does. */
async function withMadeUpProcessId(url) {
  const address = new URL(url);
  const port = Number(address.port);
  const proxy = createServer((client) => {
    const server = connect(port, "127.0.0.1");
    pipeline(client, server, () => client.destroy());
    server.on("data", (bytes) => {
      const backendKeyData = bytes.indexOf("K\0\0\0\x0c");
      if (backendKeyData >= 0) bytes.writeInt32BE(1, backendKeyData + 5);
      client.write(bytes);
    });
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => void proxy.close());
  address.port = proxy.address().port;
  return address.href;
}

onEachDestination("files that are sent ahead", (destination) => {
  /** Every row fills a file. `read` is given the state, and a function that waits until so many have been sent. */
  function setUp(read, connection = {}) {
    const project = createProject({
      source: { type: "pages" },
      destination: destination.fresh(),
      streams: { items: { deduplication: { strategy: "none" } } },
      ...connection,
    });
    const seen = { sent: 0, copied: 0, destination: undefined };
    const sent = (count) => vi.waitUntil(() => seen.sent >= count, { timeout: 30_000, interval: 5 });
    const items = {
      describe: () => ({ fields: [{ name: "id", type: "integer" }], primaryKey: [], cursor: { kind: "opaque" } }),
      read: ({ state }) => read(state, sent),
    };
    const watched = (definition) => (config, context) => {
      const opened = definition.open(config, context);
      const sendAhead = opened.sendAhead.bind(opened);
      const withSession = opened.driver.withSession.bind(opened.driver);
      opened.traits = { ...opened.traits, closeFileAfter: { rows: 1, bytes: 1 } };
      opened.sendAhead = (table, files) => sendAhead(table, files).finally(() => seen.sent++);
      opened.driver.withSession = (purpose, work, loads) =>
        withSession(purpose, (session) => work({ ...session, run: (statement) => run(session, statement) }), loads);
      seen.destination = opened;
      return opened;
    };
    const run = (session, statement) => {
      seen.copied += statement.files?.length ?? 0;
      return session.run(statement);
    };
    const load = () =>
      sync({
        config: project.config,
        connectors: {
          source: async () => defineSource({ name: "pages", config: z.unknown(), streams: () => ({ items }) }),
          async destination(type, directory) {
            const definition = await connectors.destination(type, directory);
            return { ...definition, open: watched(definition) };
          },
        },
      });
    const ids = async () => (await project.rows("select id from items order by id")).flat();
    return { project, seen, load, ids };
  }

  test("are loaded once each, with or without a checkpoint", async () => {
    const { project, seen, load, ids } = setUp(async function* (_state, sent) {
      yield page(1, 2);
      yield page(3);
      yield { ...page(4), state: 4 };
      await sent(3);
      yield page(5);
    });
    await load();
    expect([await ids(), seen.sent, seen.copied]).toEqual([[1, 2, 3, 4, 5], 5, 5]);
    expect(readdirSync(join(project.directory, "state/spool"))).toEqual([]);
  });

  test("are left out if the attempt fails before a checkpoint covers them", async () => {
    let attempts = 0;
    const { load, ids } = setUp(
      async function* (state, sent) {
        if (state === null) yield { ...page(1), state: 1 };
        yield page(2);
        yield page(3);
        if (++attempts > 1) return;
        await sent(2);
        throw new ConnectorError("transient", "the source broke");
      },
      { commit: { rows: 1 } },
    );
    await load();
    expect([await ids(), attempts]).toEqual([[1, 2, 3], 2]);
  });

  test("never hold rows from both sides of a commit", async () => {
    const { load, ids } = setUp(async function* () {
      yield page(1);
      yield { ...page(2), state: 2 };
      yield page(3);
      throw new ConnectorError("fatal", "the source broke");
    });
    await expect(load()).rejects.toThrow("the source broke");
    expect(await ids()).toEqual([1, 2]);
  });

  test("are loaded by the commit if sending them failed", async () => {
    const { seen, load, ids } = setUp(async function* (_state, sent) {
      yield page(1);
      await sent(1);
      seen.destination.sendAhead = () => Promise.reject(new Error("the network broke"));
      yield page(2);
      yield page(3);
    });
    expect((await load()).streams).toMatchObject([{ attempts: 1, rows: 3 }]);
    expect(await ids()).toEqual([1, 2, 3]);
  });

  if (destination.name === "postgres") {
    test("wait for the commit where a pooler may change the server process", async () => {
      const target = destination.fresh();
      target.config.url = await withMadeUpProcessId(target.config.url);
      let copiedEarly = -1;
      const { seen, load, ids } = setUp(
        async function* (_state, sent) {
          yield page(1);
          await sent(1);
          copiedEarly = seen.copied;
          yield page(2);
        },
        { destination: target },
      );
      await load();
      expect([await ids(), copiedEarly]).toEqual([[1, 2], 0]);
    });
  }

  if (destination.name === "duckdb") {
    test("are loaded again if the file was released meanwhile", async () => {
      const { seen, load, ids } = setUp(async function* (_state, sent) {
        yield page(1);
        await sent(1);
        await seen.destination.close();
        yield page(2);
      });
      await load();
      expect([await ids(), seen.copied]).toEqual([[1, 2], 3]);
    });
  }
});
