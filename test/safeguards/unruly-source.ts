import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { defineSource, defineStream, timeWindows } from "connector/sdk";
import { z } from "zod";

const schema = z.object({ id: z.int(), at: z.string().optional(), note: z.string().optional() });

/** Misbehaves as its configuration says, and never looks at a signal. */
export default defineSource({
  name: "unruly",
  config: z.object({ fault: z.string(), holdsTimer: z.boolean().default(true) }),
  async connect({ fault, holdsTimer }, context) {
    // `connector test` shows no log, so there is a file too.
    const announce = () => {
      appendFileSync(join(context.directory, "hanging"), "");
      context.log("hanging");
    };
    const reach = async (place: string) => {
      if (place !== fault) return;
      announce();
      if (holdsTimer) setInterval(() => {}, 1000);
      await new Promise(() => {});
    };
    await reach("connect");
    context.onClose(() => reach("onClose"));
    return { fault, reach, announce };
  },
  identity: ({ reach }) => reach("identity").then(() => ""),
  check: ({ reach }) => reach("check"),
  streams({ fault, reach, announce }, { log, directory, credentials }) {
    const countRead = () => {
      appendFileSync(join(directory, "reads"), "x");
      return readFileSync(join(directory, "reads")).length;
    };
    if (fault === "partitions" || fault === "empty pages")
      return {
        items: defineStream({
          schema,
          partitions: () => reach("partitions").then(() => ["only"]),
          async *read() {
            announce();
            for (;;) yield [];
          },
        }),
      };
    if (fault === "every other window")
      return {
        items: defineStream({
          schema,
          primaryKey: ["id"],
          cursor: timeWindows("at", { start: new Date(Date.now() - 9.5 * 86_400_000).toISOString(), step: "1d" }),
          // biome-ignore lint/correctness/useYield: every window is empty
          async *read() {
            if (countRead() % 4 === 0) throw new Error("the source broke");
          },
        }),
      };
    const plain = defineStream({ schema, primaryKey: ["id"], async *read() {} });
    return {
      items: {
        describe: async () => reach("describe").then(() => ({ ...plain.describe(), cursor: { kind: "opaque" } })),
        async *read({ state }) {
          const next = Number(state ?? 0) + 1;
          if (fault === "every page") {
            if (next > 40) return;
            yield { records: [{ id: next }], state: next };
            throw new Error("the source broke");
          }
          if (fault === "chatter") {
            for (let id = 1; id <= 30; id++) {
              log(`page ${id}`);
              yield { records: [{ id }], state: id };
              await sleep(10);
            }
            return;
          }
          try {
            yield { records: [{ id: 1 }], state: 1 };
            yield { records: [fault === "finally" ? "not a record" : { id: 2 }] };
            if (fault === "renewal")
              await credentials("configured").exclusively(async (write) => {
                announce();
                await sleep(5000);
                write("rotated");
              });
            await reach("read");
            if (fault === "bare empty pages") announce();
            while (fault === "bare empty pages") yield { records: [] };
          } finally {
            await reach("finally");
          }
        },
      },
    };
  },
});
