import { abandon, clear, refresh, rename, sync } from "connector";
import { expect } from "vitest";
import { KINDS } from "./model.js";
import { NEW_RECORD, type Sequence } from "./sequence.js";

const YEAR = 365 * 24 * 60;

const rebuild = (sequence) => sequence.undisturbed(sequence.command({ command: "rebuild" }));
const plainSync = (sequence) => sequence.undisturbed(sequence.command({ command: "sync" }));
const isKeyed = ({ kind }) => kind !== KINDS.replaced && ["merge", "versions"].includes(kind.write);

/** Sets a member for as long as `work` runs. */
async function whileSet(object, member, value, work) {
  const before = object[member];
  object[member] = value;
  await work();
  object[member] = before;
}

/** What goes wrong around a table that has been loaded. Each ends with a table that the model knows. */
export const MISHAPS: Record<string, (sequence: Sequence, choice: number) => Promise<unknown>> = {
  "the settings are deleted": (sequence) => whileSet(sequence, "settings", {}, () => plainSync(sequence)),

  async "the key is changed"(sequence) {
    if (sequence.kind === KINDS.replaced) return;
    const settings = { ...sequence.settings, deduplication: { unique_columns: ["id", "value"] } };
    await whileSet(sequence, "settings", settings, () => sequence.refuses(sync(sequence.options()), "config"));
  },

  async "hashing is turned on or off"(sequence) {
    const hashes = !sequence.settings.hash_columns?.length;
    sequence.settings = { ...sequence.settings, hash_columns: hashes ? ["email"] : [] };
    // Every record gets another hash, so its old row cannot stay.
    if (sequence.kind.write === "hash") sequence.downstream = undefined;
    if (sequence.kind === KINDS.replaced) {
      await plainSync(sequence);
    } else {
      await sequence.refuses(sync(sequence.options()), "config");
      await rebuild(sequence);
    }
    sequence.apply({ apply: (model) => model.dropRemovals() });
    const other = (table) => `SELECT COUNT(*) FROM ${table} WHERE email ${hashes ? "=" : "<>"} 'a@example.com'`;
    expect((await sequence.byHand(other)).rows).toEqual([[0]]);
  },

  async "the source declares another key, or none"(sequence, choice) {
    if (!isKeyed(sequence)) return;
    const primaryKey = choice % 2 ? ["id", "value"] : [];
    await whileSet(sequence.source, "declares", { primaryKey }, () =>
      primaryKey.length > 0 ? sequence.refuses(sync(sequence.options()), "config") : plainSync(sequence),
    );
  },

  async "the source loses its cursor"(sequence) {
    if (!sequence.kind.cursor) return;
    await whileSet(sequence.source, "declares", { cursor: undefined }, async () => {
      if (sequence.kind.write === "append") return sequence.refuses(sync(sequence.options()), "config");
      await sync({ ...sequence.options(), allowShrink: sequence.kind.write === "versions" });
      sequence.apply({ apply: (model) => model.pull(sequence.source.view()) });
    });
    await sequence.compare();
    await plainSync(sequence);
  },

  async "a partition is added"(sequence) {
    sequence.source.partitions = [0, 1, 2];
    await plainSync(sequence);
  },

  async "another connection names the table"(sequence, choice) {
    const command = [sync, clear, (options) => refresh({ ...options, mode: "remove", allowShrink: true })][choice % 3];
    await whileSet(sequence, "connection", "other", () => sequence.refuses(command(sequence.options()), "config"));
  },

  async "the connection is renamed"(sequence) {
    const fromConnection = sequence.connection;
    sequence.connection += "_new";
    await rename({ ...sequence.options(), fromConnection });
    await plainSync(sequence);
  },

  async "a read is empty or cut"(sequence, choice) {
    for (let added = 0; added < 14; added++) sequence.source.change({ ...NEW_RECORD, value: added % 3 }, sequence.now);
    sequence.wait(60);
    await plainSync(sequence);
    sequence.wait(1);
    await whileSet(sequence.source, "shown", [0, 0.1, 0.7][choice % 3], async () => {
      const command = sequence.command({ command: sequence.kind.cursor || choice > 5 ? "remove" : "sync" });
      const isDone = await sequence.undisturbed(command, { goesAhead: false });
      if (!isDone && command.name === "remove") await abandon(sequence.options());
    });
    await sequence.compare();
    sequence.wait(1);
    await plainSync(sequence);
  },

  async "one sync runs with the clock a year ahead"(sequence) {
    // A stream whose position may hold protected or erased values keeps no earlier one, so it goes back to the start.
    const keepsEarlier =
      !sequence.settings.hash_columns?.length && !(sequence.kind.streams && sequence.model.erased.length > 0);
    sequence.downstream = undefined;
    const ends = [...sequence.models.values()].map((model) => (keepsEarlier ? [...model.ends] : []));
    sequence.wait(YEAR);
    await plainSync(sequence);
    sequence.apply({ apply: (model) => model.dropRemovals() });
    sequence.wait(1 - YEAR);
    for (const model of sequence.models.values()) model.ends = ends.shift();
    sequence.source.change({ what: "edit", which: 0, value: 7, lateness: 0 }, sequence.now);
    sequence.source.change(NEW_RECORD, sequence.now);
    sequence.wait(40);
    if (sequence.kind.write !== "append") return plainSync(sequence);
    await sequence.refuses(sync(sequence.options()), "needs-person");
    await rebuild(sequence);
  },

  async "someone empties the table"(sequence) {
    if (sequence.model.rows.length === 0) return;
    await sequence.byHand((table) => `DELETE FROM ${table}`);
    sequence.model.lose();
    sequence.downstream = undefined;
    if (sequence.kind.write !== "versions") return plainSync(sequence);
    await sequence.refuses(sync(sequence.options()), "needs-person");
    await rebuild(sequence);
  },

  async "someone drops a column"(sequence) {
    const { model, kind } = sequence;
    if (model.rows.length === 0 || !["merge", "append"].includes(kind.write)) return;
    await sequence.byHand((table) => `ALTER TABLE ${table} DROP COLUMN value`);
    sequence.downstream = undefined;
    for (const row of model.rows) row.value = null;
    model.ends = [];
    if (kind.write === "append") await expect(sync(sequence.options())).rejects.toMatchObject({ kind: "needs-person" });
    const command = sequence.command({ command: kind.write === "append" ? "rebuild" : "sync" });
    await command.run({ ...sequence.options(), allowShrink: true });
    sequence.apply(command);
  },
};
