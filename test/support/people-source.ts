import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { defineSource, defineStream, highestInteger } from "connector/sdk";
import { z } from "zod";

/** People and their orders, as `people.json` has them. It logs what it is asked for, and fails where the file says. */
export default defineSource({
  name: "people",
  config: z.object({}),
  streams(_, { directory, log }) {
    const { people, orders, failAt, hangs } = JSON.parse(readFileSync(join(directory, "people.json"), "utf8"));
    const parent = defineStream({
      schema: z.object({
        email: z.string(),
        age: z.int(),
        from: z.object({ screen_name: z.string(), links: z.array(z.object({ url: z.string() })) }).nullish(),
        labels: z.record(z.string(), z.string()),
      }),
      primaryKey: ["email"],
      async *read({ resume }) {
        const start = people.findIndex(({ email }) => email === resume) + 1;
        if (start > 0) log(`resuming at person ${start + 1}`);
        for (const person of people.slice(start)) {
          if (failAt === "people" && person === people.at(-1)) throw new Error("the source broke");
          yield { records: [person], resume: person.email };
        }
        if (failAt === "a stray promise") void Promise.reject(new Error(`cannot greet ${people[0].email}`));
        if (hangs) await setTimeout(60_000);
      },
    });
    const child = defineStream({
      schema: z.object({ id: z.int(), buyer: z.string() }),
      primaryKey: ["id"],
      parent,
      cursor: highestInteger("id", { ascending: true }),
      async *read({ parent: { email }, since }) {
        log(`orders since ${since}`);
        if (failAt === "orders") throw new Error(`GET /people/${encodeURIComponent(email)}/orders answered 500`);
        yield orders.filter(({ id, buyer }) => buyer === email && id >= since);
      },
    });
    return { orders: child, people: parent };
  },
});
