import { randomUUID } from "node:crypto";
import { clear, copy, diff, refresh, restore } from "connector";
import { expect } from "vitest";
import { KINDS } from "./model.js";
import type { Sequence } from "./sequence.js";

/** Runs something that a fault may stop, and then again. `isDone` tells a refusal that says it had finished. */
async function despite(sequence: Sequence, fault, run, isDone = (_error) => false) {
  const options = sequence.options("first", fault?.kind === "runner" ? undefined : fault);
  const failure = await run(options).then(
    () => undefined,
    (error) => error,
  );
  sequence.struck ||= options.progress.struck;
  if (failure && !options.progress.struck) throw failure;
  if (failure) await run(sequence.options()).catch((error) => isDone(error) || Promise.reject(error));
}

/** The steps that take several commands. Each ends with a table that the model knows. */
export const EPISODES: Record<string, (sequence: Sequence, step) => Promise<unknown>> = {
  async hold(sequence, { fault, meanwhile, remove: failsToPublish }) {
    if (sequence.kind.write === "versions") return sequence.sync();
    await despite(sequence, !failsToPublish && fault, (options) => refresh({ ...options, mode: "remove", hold: true }));
    await sequence.compare();
    const next = sequence.model.copy();
    sequence.command({ command: "remove" }).apply(next);
    const [{ added, removed, changed }] = await diff(sequence.options());
    expect({ added: added.count, removed: removed.count, changed: changed.count }).toEqual(
      sequence.model.differenceTo(next),
    );

    if (meanwhile) await sequence.addAndSync("second");
    await sequence.compare();
    // That sync has taken the held refresh's place.
    if (meanwhile && sequence.kind === KINDS.replaced) return;
    const jobId = randomUUID();
    const publish = (options) => refresh({ ...options, publish: true, jobId });
    await despite(sequence, failsToPublish && fault, (options) => sequence.insist({ run: publish }, options));
    sequence.apply(sequence.command({ command: "remove" }));
  },

  async restore(sequence, { fault, remove: removesFirst, abandons: all }) {
    if (removesFirst) await sequence.undisturbed(sequence.command({ command: "remove" }));
    if ([...sequence.models.values()].some(({ removals }) => !removals)) return;
    await sequence.compare();
    await despite(sequence, fault, (options) => restore({ ...options, all }));
    sequence.apply({ apply: (model) => model.restore(all) });
  },

  async erase(sequence, { fault, choice = 0 }) {
    const command = sequence.erasing(choice);
    await despite(sequence, fault, command.run);
    sequence.apply(command);
  },

  /** There and back, so that the sequence goes on with a copy of a copy. */
  async copy(sequence, { fault }) {
    if (!sequence.model.isLoaded) await sequence.sync();
    const main = sequence.connection;
    const withSpare = ({ config, ...options }) => {
      const connections = { ...config.connections, spare: { ...config.connections[main], table_prefix: "spare_" } };
      return { ...options, config: { ...config, connections } };
    };
    for (const [from, connection] of [
      [main, "spare"],
      ["spare", main],
    ]) {
      const run = (options) => copy({ ...withSpare(options), from, connection });
      await despite(sequence, from === main && fault, run, (error) => /already has rows/.test(error.message));
      await clear({ ...withSpare(sequence.options()), connection: from });
    }
    sequence.apply({ apply: (model) => model.dropRemovals() });
  },
};
