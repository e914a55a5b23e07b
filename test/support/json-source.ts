import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ConnectorError, defineSource, parseJson, timeWindows } from "connector/sdk";
import { z } from "zod";

/** A source whose streams are whatever `source.json` says at the time. `createJsonProject` writes that file. */
export default defineSource({
  name: "json",
  config: z.object({ account: z.string().default("") }),
  identity: ({ account }) => account,
  streams(_, { directory }) {
    const streams = () => parseJson(readFileSync(join(directory, "source.json"), "utf8"));
    const current = (name) => ({
      describe: () => toStream(streams()[name]).describe(),
      read: (request) => toStream(streams()[name]).read(request),
    });
    return Object.fromEntries(Object.keys(streams()).map((name) => [name, current(name)]));
  },
});

function toStream({ fields, key = [], cursor, records, failAfter = Infinity, deleteMarker, isUnavailable, log }) {
  return {
    describe() {
      if (isUnavailable) throw new ConnectorError("unavailable", "the plan lacks it");
      return {
        fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
        primaryKey: key,
        cursor: cursor ? { kind: log ? "opaque" : "window", field: cursor } : undefined,
        deleteMarker,
      };
    },
    async *read(request) {
      let sent = 0;
      async function* pages(all) {
        for (let start = 0; start < all.length || sent >= failAfter; start += 10) {
          if (sent >= failAfter) throw new Error("the source broke");
          const page = all.slice(start, start + 10);
          sent += page.length;
          yield page;
        }
      }
      // A log is read by position, so its records come in the order given, whatever their cursor.
      if (!cursor || log) {
        let next = request.state ?? 0;
        for await (const page of pages(records.slice(next))) {
          next += page.length;
          yield { records: page, state: next };
        }
        return;
      }
      const timeOf = (record) => Date.parse(record[cursor]);
      yield* timeWindows(cursor, { start: "2026-01-01", step: "3650d", ascending: true }).read(request, ({ window }) =>
        pages(
          records
            .filter((record) => timeOf(record) >= window.from && timeOf(record) < window.to)
            .sort((a, b) => timeOf(a) - timeOf(b)),
        ),
      );
    },
  };
}
