import { rmSync } from "node:fs";
import { join } from "node:path";
import { Connection } from "connector/runner";
import fc from "fast-check";
import { onTestFinished } from "vitest";
import { connectors } from "../../packages/cli/src/registry.js";
import { temporaryFolder } from "../support/project.js";
import { Downstream } from "./downstream.js";
import { EPISODES } from "./episodes.js";
import { MISHAPS } from "./mishaps.js";
import { KINDS } from "./model.js";
import { Sequence } from "./sequence.js";

const sometimes = (arbitrary, freq) => fc.option(arbitrary, { nil: undefined, freq });
const change = fc.record({
  what: fc.constantFrom("add", "add", "edit", "hidden edit", "delete", "hidden delete"),
  which: fc.nat(9),
  value: fc.nat(2),
  lateness: fc.nat(9).map((tenths) => tenths / 10),
});
const step = fc.record({
  minutes: fc.constantFrom(10, 20, 50, 200),
  changes: fc.array(change, { maxLength: 6 }),
  schema: sometimes(
    fc.record({ name: fc.constantFrom("spare", "other"), type: fc.constantFrom("string", "integer") }),
    2,
  ),
  losesLedger: fc.boolean(),
  command: fc.constantFrom(
    "sync",
    "sync",
    "sync",
    "retain",
    "retain",
    "remove",
    "remove",
    "backfill",
    "abandoned",
    "clear",
    ...Object.keys(EPISODES),
  ),
  keep: sometimes(fc.integer({ min: 1, max: 2 }), 2),
  range: fc.tuple(fc.nat(60), fc.integer({ min: 10, max: 300 })),
  remove: fc.boolean(),
  fault: sometimes(
    fc.record({
      kind: fc.constantFrom("crash", "crash", "lost", "runner"),
      statement: fc.noBias(fc.nat(30)),
      after: fc.boolean(),
    }),
    5,
  ),
  meanwhile: fc.boolean(),
  abandons: fc.boolean(),
  mishap: fc.noBias(fc.constantFrom(...Object.keys(MISHAPS), ...Array(16).fill(undefined))),
  choice: fc.noBias(fc.nat(11)),
});

/** Opens a destination once, and lends `work` a way to run sequences in it, each from an empty warehouse. */
export function withSequences(destination, work) {
  const directory = temporaryFolder();
  const realNow = Date.now;
  onTestFinished(() => {
    Date.now = realNow;
  });
  let clock = 0;
  const setClock = (time) => {
    clock = time;
    // No two readings are equal, and a step's worth of them stays within its second.
    let readings = 0;
    Date.now = () => clock + ++readings;
  };
  const config = { state_dir: directory, connections: { main: { source: { type: "model" }, destination } } };
  return Connection.use({ config, connectors }, async (connection) => {
    const warehouse = await connection.destination();
    await work(async (kind, play) => {
      const place = { warehouse, directory: join(directory, "machines"), setClock };
      try {
        const sequence = new Sequence(kind, place);
        await play(sequence);
        await sequence.finish();
      } finally {
        const found = [...(await warehouse.inspect(["items", "twin", "spare_items", "spare_twin"])).values()].flatMap(
          ({ tables }) => [...tables.keys()],
        );
        for (const table of [...found, "_connector_state"]) await warehouse.dropTempTable(table);
        rmSync(place.directory, { recursive: true, force: true });
      }
    });
  });
}

/** Plays a mishap, with the step's changes once more, if the table has been loaded. */
export async function suffer(sequence, { mishap, choice, ...step }) {
  if (!sequence.model.isLoaded) return;
  sequence.advance(step);
  await MISHAPS[mishap](sequence, choice);
  sequence.downstream ??= new Downstream();
  await sequence.compare();
}

/** Random sequences of changes, commands, faults and mishaps, on streams of every kind. Set SHRINK to minimise a failure. */
export function exploreSequences(destination, numRuns, seed) {
  return withSequences(destination, (inSequence) =>
    fc.assert(
      fc.asyncProperty(
        fc.noBias(fc.constantFrom(...Object.keys(KINDS))),
        fc.array(step, { minLength: 2, maxLength: 5 }),
        (kind, steps) =>
          inSequence(kind, async (sequence) => {
            for (const each of steps) {
              await sequence.step(each, EPISODES[each.command]);
              if (each.mishap) await suffer(sequence, each);
            }
          }),
      ),
      { numRuns, seed, includeErrorInReport: true, endOnFailure: !process.env.SHRINK },
    ),
  );
}

/** One command, failed before and after each of its statements in turn. Returns how many faults were tried. */
export async function failEveryStatement(destination, kind, command, faultKinds) {
  const adding = (count) =>
    Array.from({ length: count }, (_, index) => ({
      what: "add",
      which: 0,
      value: index % 3,
      lateness: 0.6 + index / 20,
    }));
  const plain = { minutes: 200, range: [0, 300], remove: true, keep: 1 };
  let tried = 0;
  await withSequences(destination, async (inSequence) => {
    for (let statement = 0, struck = true; struck; statement++) {
      for (const fault of faultKinds.flatMap((faultKind) =>
        [false, true].map((after) => ({ kind: faultKind, statement, after })),
      )) {
        await inSequence(kind, async (sequence) => {
          await sequence.step({ ...plain, command: "sync", changes: adding(2) });
          // An appending stream's first sync leaves those in its buffer, and an episode needs rows.
          if (EPISODES[command]) await sequence.step({ ...plain, command: "sync", changes: [] });
          await sequence.step(
            { ...plain, command, changes: [{ what: "delete", which: 0 }, ...adding(4)], fault },
            EPISODES[command],
          );
          struck = sequence.struck;
          tried += Number(struck);
        });
      }
    }
  });
  return tried;
}
