import { readFileSync } from "node:fs";
import { join } from "node:path";
import { dayWindows, defineSource, defineStream, highestTime, timeWindows } from "connector/sdk";
import { z } from "zod";

/** timeWindows as 0.1.0 had it, which did not ask whether a stream appends. */
function firstRelease(field, options) {
  const cursor = timeWindows(field, options);
  return { ...cursor, read: (request, readSlice) => cursor.read({ ...request, appends: false }, readSlice) };
}

const CURSORS = { timeWindows, dayWindows, highestTime, firstRelease };
const TYPES = { timestamp: z.iso.datetime(), date: z.iso.date(), integer: z.int(), string: z.string() };
const FILTERS = {
  instants: ({ from, to }) => [+from, +to],
  bothDays: ({ from, to }) => [+from.startOf("day"), +to.endOf("day")],
  firstDay: ({ from, to }) => [+from.startOf("day"), +to.startOf("day")],
  nothing: () => [-Infinity, Infinity],
};

/** One stream, `items`, from `items.json`. Each entry has a record and the true instant by which the API filters it. */
export default defineSource({
  name: "times",
  config: z.object({
    cursor: z.enum(Object.keys(CURSORS)).default("timeWindows"),
    type: z.enum(Object.keys(TYPES)).default("timestamp"),
    options: z.looseObject({ start: z.string() }),
    filters: z.enum(["instants", "bothDays", "firstDay", "nothing"]).default("instants"),
    partitions: z.array(z.string()).optional(),
  }),
  streams: ({ cursor, type, options, filters, partitions }, { directory }) => ({
    items: defineStream({
      schema: z.object({ id: z.int(), stamp: TYPES[type], paid: z.iso.datetime() }),
      primaryKey: ["id"],
      cursor: CURSORS[cursor]("stamp", options),
      partitions,
      async *read({ window, since }) {
        const entries = JSON.parse(readFileSync(join(directory, "items.json"), "utf8"));
        const [from, to] = window || filters === "nothing" ? FILTERS[filters](window) : [+since, Infinity];
        yield entries.filter(({ instant }) => instant >= from && instant < to).map(({ record }) => record);
      },
    }),
  }),
});
