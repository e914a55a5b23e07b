import { randomUUID } from "node:crypto";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { abandon, backfill, clear, erase, refresh, status, sync } from "connector";
import { expect } from "vitest";
import { z } from "zod";
import { ChangingSource } from "./changing-source.js";
import { Downstream } from "./downstream.js";
import { faultyDestination } from "./faulty-destination.js";
import { KINDS, MINUTE, Model } from "./model.js";

const START = Date.parse("2026-01-02T00:00:00Z");
export const NEW_RECORD = { what: "add", which: 0, value: 9, lateness: 0 };

export const isGuardStop = (error) => error?.kind === "needs-person" && /only \d+ of \d+ rows/.test(error.message);

/** Runs steps against a real warehouse and against the model, and compares the two after each. */
export class Sequence {
  readonly kind;
  readonly source: ChangingSource;
  /** By table. The first is `items`. */
  readonly models: Map<string, Model>;
  /** The connection's name, and its streams' settings. */
  connection = "main";
  settings;
  /** Whether the last step's fault was reached. */
  struck = false;
  now = START;
  /** Set aside while something is done that such a model cannot follow. */
  downstream? = new Downstream();

  /** `setClock` makes `Date.now` go on from a time. */
  constructor(
    kindName: string,
    readonly place: { warehouse; directory: string; setClock(time: number): void },
  ) {
    this.kind = KINDS[kindName];
    this.settings = this.kind.settings ?? {};
    this.source = new ChangingSource(this.kind);
    this.models = new Map((this.kind.streams ?? ["items"]).map((stream) => [stream, new Model(this.kind)]));
  }

  get model(): Model {
    return this.models.get("items");
  }

  /** Time passes, and the source changes. */
  advance(step) {
    this.wait(step.minutes);
    for (const change of step.changes) this.source.change(change, this.now);
    if (step.schema) this.source.spare = step.schema;
    if (step.losesLedger) rmSync(join(this.place.directory, "first"), { recursive: true, force: true });
  }

  async step(step, episode?) {
    this.advance(step);
    this.struck = false;
    if (episode) {
      await episode(this, step);
      return this.compare();
    }
    const command = this.command(step);
    const { fault } = step;
    // A table that has never been written has nothing to clear.
    if (command.name === "clear" && (await this.#status()).generation === null) return;
    if (step.command === "abandoned" && this.kind !== KINDS.replaced) await this.#abandonRetain();
    else if (fault?.kind === "runner")
      await this.#withSecondRunner(command, fault.statement, step.meanwhile && this.erasing(step.choice));
    else if (fault) await this.#withFault(command, step);
    else await this.undisturbed(command);
    await this.compare();
  }

  /** Checks that one more sync leaves nothing behind of the runs that failed. */
  async finish() {
    await this.sync();
    await this.compare();
    expect([...(await this.#inspect()).tables.keys()].filter((name) => name.includes("tmp"))).toEqual([]);
    expect(readdirSync(this.place.directory, { recursive: true }).filter((name) => name.endsWith(".csv"))).toEqual([]);
  }

  /** The guard stops the command exactly when the model says so, and has then removed nothing. */
  async undisturbed(command, { goesAhead = true } = {}) {
    const before = await this.#table();
    const stop = await command.run(this.options()).then(
      () => undefined,
      (error) => (isGuardStop(error) ? error : Promise.reject(error)),
    );
    if (command.name === "sync" || command.name === "remove") {
      const shrinks = [...this.models.values()].some((model) => {
        const next = model.copy();
        command.apply(next);
        return model.shrinksTo(next, command.name);
      });
      expect(stop !== undefined, stop?.message).toBe(shrinks);
    }
    if (stop && command.isAtomic) expect(await this.#table()).toEqual(before);
    if (stop && !goesAhead) return false;
    if (stop) await command.run({ ...this.options(), allowShrink: true });
    this.apply(command);
    return true;
  }

  /** Fails with this kind of error, and leaves the table as it was. */
  async refuses(running, kind) {
    await expect(running).rejects.toMatchObject({ kind });
    await this.compare();
  }

  apply(command) {
    for (const model of this.models.values()) command.apply(model);
    if (command.takesMarkedRows) this.downstream &&= new Downstream();
  }

  /** For a command that another run cuts into, which decides what it takes. */
  #applyUnsure(command) {
    this.apply(command);
    if (command.name !== "sync" && command.name !== "clear")
      for (const model of this.models.values()) model.removals = undefined;
  }

  /** An erase of a record that the source has had or, where records have no id, of all with one value. */
  erasing(choice) {
    const [field, value] = this.kind.write === "hash" ? ["value", choice % 3] : ["id", this.source.pastId(choice)];
    return {
      takesMarkedRows: true,
      run: (options) => erase({ ...options, where: `${field}=${value}` }),
      apply: (model) => model.erase(field, value),
    };
  }

  async #withFault(command, { fault, meanwhile, abandons }) {
    const before = { table: await this.#table(), generation: (await this.#status()).generation ?? 0 };
    const jobId = randomUUID();
    const options = this.options("first", fault);
    const failure = await this.insist(command, { ...options, jobId }).then(
      () => undefined,
      (error) => error,
    );
    this.struck = options.progress.struck;
    if (failure && !this.struck) throw failure;
    if (!failure) return this.apply(command);

    const [table, { generation, unfinished }] = [await this.#table(), await this.#status()];
    if (command.isAtomic && unfinished) expect(table).toEqual(before.table);
    if (command.name === "clear" && (generation ?? 0) > before.generation) return this.apply(command);
    if (unfinished && command.isAtomic && abandons) return abandon(this.options());

    // While a refresh lies unfinished, a sync must still bring the newest record.
    const syncsBetween = meanwhile && unfinished && command.name !== "sync";
    if (syncsBetween) {
      this.#applyUnsure(command);
      await this.addAndSync("second");
      expect((await this.#table()).map(([, value]) => value)).toContain(NEW_RECORD.value);
    }
    await this.insist(command, { ...this.options(), jobId: command.name === "sync" ? undefined : jobId });
    if (syncsBetween) await this.sync();
    else this.apply(command);
  }

  /** Another machine syncs a new record, or erases one, at some point after this command has begun to read. */
  async #withSecondRunner(command, sessions, erasing) {
    const reads = this.source.reads;
    let left = sessions % 8;
    this.#applyUnsure(command);
    const cutIn = async () => {
      if (this.source.reads <= reads || left-- !== 0) return;
      if (!erasing) return this.addAndSync("second");
      await erasing.run(this.options("second"));
      this.apply(erasing);
    };
    await this.insist(command, this.options("first", undefined, cutIn));
    await this.sync();
  }

  /** Runs a command with the guard on, and once more without it if it stops. */
  insist({ run }, options) {
    return run(options).catch((error) =>
      isGuardStop(error) ? run({ ...options, allowShrink: true }) : Promise.reject(error),
    );
  }

  command({ command, keep, range: [since, length] = [], remove }) {
    const { kind, now } = this;
    const isVersioned = kind.write === "versions";
    const seen = this.source.view();
    if (command === "clear")
      return { name: command, takesMarkedRows: true, run: clear, apply: (model) => model.clear() };
    if (command === "rebuild" || (command === "remove" && !isVersioned)) {
      return {
        name: "remove",
        isAtomic: true,
        run: (options) => refresh({ ...options, mode: "remove" }),
        apply: (model) => model.remove(seen, now),
      };
    }
    if (command === "retain" && kind !== KINDS.replaced) {
      const kept = isVersioned ? undefined : keep;
      return {
        name: command,
        run: (options) => refresh({ ...options, mode: "retain", keep: kept }),
        apply: (model) => model.retain(seen, now, kept),
      };
    }
    if (command === "backfill" && kind.cursor === "window") {
      const [from, to] = [now - (since + length) * MINUTE, now - since * MINUTE];
      const replaces = kind.write === "append" || (remove && !isVersioned);
      const range = { since: new Date(from).toISOString(), until: new Date(to).toISOString(), remove: replaces };
      return {
        name: command,
        isAtomic: replaces,
        run: (options) => backfill({ ...options, ...range }),
        apply: (model) => model.backfill(seen, from, to, replaces),
      };
    }
    return { name: "sync", isAtomic: kind === KINDS.replaced, run: sync, apply: (model) => model.sync(seen, now) };
  }

  async #abandonRetain() {
    this.source.isDown = true;
    await expect(refresh({ ...this.options(), mode: "retain" })).rejects.toThrow("the source is down");
    this.source.isDown = false;
    await abandon(this.options());
    this.apply({ apply: (model) => model.generation++ });
  }

  async addAndSync(machine) {
    this.wait(1);
    this.source.change(NEW_RECORD, this.now);
    this.wait(40);
    await this.sync(machine);
  }

  async sync(machine = "first") {
    const command = this.command({ command: "sync" });
    await this.insist(command, this.options(machine));
    this.apply(command);
  }

  wait(minutes) {
    this.now += minutes * MINUTE;
    this.place.setClock(this.now);
  }

  options(machine = "first", fault?, beforeSession?) {
    const { progress, open } = faultyDestination(this.place.warehouse, fault, beforeSession);
    const connection = {
      source: { type: "model" },
      streams: Object.fromEntries([...this.models.keys()].map((stream) => [stream, this.settings])),
      hash_salt: "pepper",
      commit: { rows: 3 },
      retry: { attempts: 3, backoff: 0 },
    };
    return {
      config: { state_dir: join(this.place.directory, machine), connections: { [this.connection]: connection } },
      connectors: {
        source: async () => this.source.definition,
        destination: async () => ({ config: z.unknown(), open }),
      },
      progress,
    };
  }

  async compare() {
    for (const [table, { rows }] of this.models) {
      const expected = rows.map(({ id, value, generation, current }) => [id, value, generation, current]);
      expect(await this.#table(table)).toEqual(this.#comparable(expected));
    }
    const identity = this.kind.write === "hash" ? "_record_hash" : "id";
    if (this.#marks) this.downstream?.run(await this.#select("items", `${identity}, value, _loaded_at, _deleted_at`));
  }

  get #marks() {
    return this.kind.settings?.deletes === "mark";
  }

  /** Runs a statement on `items`, as a person would. */
  byHand(statementOn) {
    const { driver, dialect } = this.place.warehouse;
    return driver.withSession("write", (session) => session.run({ sql: statementOn(dialect.table("items")) }));
  }

  async #status() {
    return (await status(this.options())).streams[0];
  }

  async #inspect() {
    return (await this.place.warehouse.inspect(["items"])).get("items");
  }

  /** How often a full refresh has run is no promise, and nor is the generation of a closed version. */
  #comparable(rows) {
    const shown = rows.map(([id, value, generation, current]) => [
      id,
      value,
      this.kind === KINDS.replaced || !current ? null : generation,
      current,
    ]);
    return shown.sort((a, b) => `${a}`.localeCompare(`${b}`));
  }

  async #table(name = "items") {
    const columns = `id, value, _generation_id, ${this.kind.write === "versions" ? "_is_current" : "TRUE"}`;
    return this.#comparable(await this.#select(name, columns, this.#marks ? "_deleted_at IS NULL" : "TRUE"));
  }

  async #select(table, columns, where = "TRUE") {
    const { driver, dialect } = this.place.warehouse;
    const sql = `SELECT ${columns} FROM ${dialect.table(table)} WHERE ${where}`;
    const read = (session) =>
      session.run({ sql }).catch((error) => (driver.isMissingTable(error) ? { rows: [] } : Promise.reject(error)));
    return (await driver.withSession("read", read)).rows;
  }
}
