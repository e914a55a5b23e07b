import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { advance, laneOf, openTable, wasDoneEarlier } from "./index.js";

const NOW = Date.parse("2026-03-01T00:00:00Z");
const TRAITS = { longestName: 63, reservedNames: [] };
const ROWS = { files: [], hasNullKeys: false, hasDeletes: false };
const DELETES = { ...ROWS, hasDeletes: true };

const merged = {
  stream: "items",
  table: "items",
  settings: { deduplication: {}, keep_removed: 0 },
  strategy: "incremental",
  write: "merge",
  fields: [
    { name: "id", type: "integer" },
    { name: "at", type: "timestamp" },
  ],
  key: ["id"],
  order: [],
  cursorKind: "window",
  cursorField: "at",
  overlap: 0,
  buffer: 0,
};
const cursorless = { cursorKind: undefined, cursorField: undefined };
const PLANS = {
  merged,
  appended: { ...merged, write: "append" },
  opaque: { ...merged, cursorKind: "opaque" },
  opaqueAppended: { ...merged, cursorKind: "opaque", write: "append" },
  changeLog: { ...merged, cursorKind: "opaque", deleteMarker: "gone" },
  pulled: { ...merged, ...cursorless },
  replaced: { ...merged, ...cursorless, strategy: "full_refresh" },
  versioned: { ...merged, ...cursorless, strategy: "historical", write: "historical" },
};
const backfill = { kind: "backfill", range: [NOW - 9000, NOW - 1000], asTyped: "--since 9s", askedAt: NOW };
const GOALS = {
  sync: { kind: "sync" },
  retain: { kind: "refresh", aim: { mode: "retain" } },
  keep: { kind: "refresh", aim: { mode: "retain", keep: 1 } },
  remove: { kind: "refresh", aim: { mode: "remove" } },
  hold: { kind: "refresh", aim: { mode: "remove", isHeld: true } },
  publish: { kind: "refresh", publishes: true },
  resume: { kind: "refresh" },
  backfill: { ...backfill, remove: false },
  backfillRemove: { ...backfill, remove: true },
  overwrite: { kind: "receive", generations: { current: 7, minimum: "current" } },
  add: { kind: "receive", generations: { current: 7, minimum: 0 } },
};

function frozen(value) {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

/** One table in memory. States are frozen, so a transition that changes its input throws. */
class Stored {
  saved;
  hasRows = false;
  tables = new Map();
  #count = 0;

  constructor(readonly plan) {}

  get moment() {
    return { now: NOW + ++this.#count, newId: () => `id${++this.#count}` };
  }

  job(goal, changes = {}) {
    return new Job(this, {
      job: `job${++this.#count}`,
      owner: { connection: "main", source: "test", stream: "items" },
      goal: GOALS[goal],
      plan: this.plan,
      lane: laneOf(GOALS[goal], this.plan),
      startedAt: NOW,
      isGuarded: false,
      overtaken: [],
      spell: (command) => `\`connector ${command}\``,
      ...changes,
    });
  }

  /** Leaves a job after its first commit of rows. */
  interrupt(goal, cursor = "half", isLast = false) {
    const job = this.job(goal);
    job.start();
    job.send({ kind: "save", repairs: [] });
    job.checkpoint({ cursor, load: ROWS, isLast });
    return job;
  }

  /** Runs a job to its end, and returns its last transition. */
  run(goal, cursor = "end", measure = { before: 20, after: 20, kept: 20, removed: 0 }, changes = {}) {
    const job = this.job(goal, changes);
    let last = job.start();
    job.send({ kind: "save", repairs: [] });
    while (job.next.kind === "read" || job.next.kind === "catch-up") {
      if (job.next.read) job.checkpoint({ cursor, load: ROWS, isLast: true });
      last = job.send({ kind: "complete", next: job.next });
    }
    const { kind, removal } = job.next;
    return kind === "publish" ? job.send({ kind, removal, measure: removal && measure }) : last;
  }
}

class Job {
  table;
  next;

  constructor(
    readonly stored: Stored,
    public work,
  ) {}

  open() {
    const { saved, hasRows, tables } = this.stored;
    const known = { name: "items", saved, hasRows, tables, referenced: [] };
    const { state, layout, findings } = openTable(
      { ...known, required: [], traits: TRAITS },
      this.work,
      this.stored.moment,
    );
    this.table = { ...known, state: frozen(state), layout };
    return findings;
  }

  start() {
    return this.send({ kind: "start", findings: this.open() });
  }

  reopen() {
    return this.send({ kind: "conflict", before: this.table, findings: this.open(), hasCommitted: true });
  }

  checkpoint({ cursor, ...rest }) {
    return this.send({
      kind: "checkpoint",
      read: this.next.read,
      checkpoint: { state: cursor },
      isLast: false,
      ...rest,
    });
  }

  send(event) {
    const { stored } = this;
    const transition = advance(this.table, { work: this.work, ...event }, stored.moment);
    const { state, write, next = this.next, work = this.work } = transition;
    Object.assign(this, { next, work, table: { ...this.table, state: frozen(state) } });
    if (!write) return transition;
    stored.saved = this.table.saved = state;
    const columns = new Map(this.table.layout.columns.map(({ name, type }) => [name, type]));
    const own =
      "generation_id first_generation_id sync_id extracted_at loaded_at first_loaded_at meta extra key_hash record_hash valid_from valid_to is_current";
    for (const name of own.split(" ")) columns.set(`_${name}`, undefined);
    for (const name of ["items", ...write.steps.flatMap(({ into }) => into ?? [])]) stored.tables.set(name, columns);
    stored.hasRows = this.table.hasRows = Boolean(state.live.contents?.hasRows);
    return transition;
  }
}

function synced(plan) {
  const stored = new Stored(PLANS[plan]);
  stored.run("sync", "synced");
  return stored;
}

const TEMP = expect.stringContaining("tmp");

describe("start", () => {
  test.for([
    ["merged", "sync", null, { lane: "live", into: "items", generation: 0, request: { state: "synced" } }],
    [
      "merged",
      "retain",
      "retain",
      { into: "items", generation: 1, request: { state: null, reread: { coveredBy: "synced" } } },
    ],
    ["opaque", "retain", "retain", { lane: "refresh", into: "items", request: { state: null, reread: undefined } }],
    ["merged", "remove", "remove", { lane: "refresh", into: TEMP, generation: 1, request: { state: null } }],
    [
      "merged",
      "backfill",
      "backfill",
      { into: "items", generation: 0, request: { reread: { range: backfill.range } } },
    ],
    [
      "appended",
      "backfillRemove",
      "backfill",
      { into: TEMP, request: { readBuffer: true, reread: { coveredBy: "synced" } } },
    ],
    ["replaced", "sync", "full_refresh", { into: TEMP, generation: 2, request: { state: null, incremental: false } }],
    ["versioned", "sync", null, { lane: "live", request: { state: null }, removal: { kind: "close-unseen" } }],
    ["pulled", "overwrite", "remove", { lane: "refresh", into: TEMP, generation: 7 }],
    ["pulled", "add", null, { lane: "live", into: "items", generation: 7, removal: undefined }],
  ])("%s stream, %s: proposes the intent %s", ([plan, goal, mode, read]) => {
    const { state, write, next } = synced(plan).job(goal).start();
    expect({ mode: state.intent?.mode ?? null, write, next }).toMatchObject({ mode, write: undefined, next: { read } });
  });

  test.for([
    ["merged", "remove", "remove", { read: { lane: "refresh", request: { state: "half" } } }],
    ["merged", "remove", "resume", { read: { into: TEMP, request: { state: "half" } } }],
    ["merged", "remove", "sync", { read: { lane: "live", generation: 0, request: { state: "synced" } } }],
    ["merged", "retain", "sync", { read: { lane: "live", generation: 1 } }],
    ["replaced", "sync", "sync", { read: { request: { state: "half" } } }],
    ["replaced", "sync", "remove", { read: { request: { state: null } } }],
    ["replaced", "sync", "resume", { kind: "end", status: "skipped" }],
    ["pulled", "overwrite", "overwrite", { read: { lane: "refresh", request: { state: "half" } } }],
    ["pulled", "overwrite", "add", { kind: "abandon" }],
  ])("%s stream, after an interrupted %s: %s", ([plan, interrupted, goal, next]) => {
    const stored = synced(plan);
    stored.interrupt(interrupted);
    expect(stored.job(goal).start().next).toMatchObject(next);
  });

  test.for([
    ["merged", "remove", "retain", "config", "has an unfinished refresh --remove"],
    ["merged", "retain", "keep", "config", "has an unfinished refresh --retain"],
    ["merged", "backfill", "backfillRemove", "config", "has an unfinished backfill --since 9s."],
    ["opaqueAppended", "retain", "sync", "busy", "append the same records"],
    ["changeLog", "remove", "sync", "busy", "release changes from the source's log"],
    ["appended", "sync", "backfill", "config", "would double its rows"],
    ["versioned", "sync", "keep", "config", "keeps its versions"],
  ])("%s stream, after an interrupted %s: %s is refused as %s", ([plan, interrupted, goal, kind, words]) => {
    const stored = synced(plan);
    stored.interrupt(interrupted);
    expect(() => stored.job(goal).start()).toThrow(
      expect.objectContaining({ kind, message: expect.stringContaining(words) }),
    );
  });

  test.for([
    ["replaced", "retain", "nothing to retain"],
    ["opaque", "backfill", "cannot be read by range"],
  ])("%s stream, %s: is skipped, or refused if it was named", ([plan, goal, words]) => {
    expect(synced(plan).job(goal).start().next).toMatchObject({
      status: "skipped",
      reason: expect.stringContaining(words),
    });
    const named = synced(plan).job(goal, { goal: { ...GOALS[goal], isNamed: true } });
    expect(() => named.start()).toThrow(words);
  });

  test.for([
    ["merged", "remove", "catch-up"],
    ["replaced", "sync", "read"],
  ])("%s stream, %s that was read but not published: goes on to %s", ([plan, goal, kind]) => {
    const stored = synced(plan);
    stored.interrupt(goal, "all", true);
    expect(stored.job(goal).start().next.kind).toBe(kind);
  });

  test.for(["sync", "remove"])("a %s that has finished does nothing when its job runs again", (goal) => {
    const stored = synced("merged");
    stored.run(goal, "end", undefined, { job: "same" });
    expect(stored.job(goal, { job: "same" }).start().next).toEqual({ kind: "end", status: "succeeded" });
  });

  test("a resumed refresh passes over the streams that its job had finished", () => {
    const [done, open] = [synced("merged"), synced("merged")];
    const { job } = open.interrupt("remove").work;
    done.run("remove", "end", undefined, { job });
    const jobs = [done, open, synced("merged")].map((stored) => stored.job("remove"));
    for (const each of jobs) each.start();
    expect(wasDoneEarlier(jobs)).toEqual([jobs[0]]);
  });
});

describe("save and checkpoint", () => {
  test.for([
    ["sync", undefined],
    ["retain", "both"],
  ])("saving a %s replaces the tokens %s", ([goal, tokens]) => {
    const job = synced("merged").job(goal);
    job.start();
    expect(job.send({ kind: "save", repairs: [] }).write?.tokens).toBe(tokens);
  });

  test.for([
    ["an unmoved cursor", "sync", { cursor: "half" }, undefined],
    ["an unmoved cursor at the end", "sync", { cursor: "half", isLast: true }, undefined],
    ["a moved cursor", "sync", { cursor: "later" }, { tokens: "live", steps: [], expectsRows: false }],
    [
      "rows",
      "sync",
      { cursor: "half", load: ROWS },
      { tokens: "live", expectsRows: true, steps: [{ notesSightings: false }] },
    ],
    [
      "deletes",
      "sync",
      { cursor: "later", load: DELETES },
      { ifEmpty: { state: { live: { contents: { hasRows: false } } } } },
    ],
    ["an unmoved cursor at the end", "remove", { cursor: "half", isLast: true }, { tokens: "refresh", steps: [] }],
    [
      "rows",
      "remove",
      { cursor: "later", load: ROWS },
      { tokens: "refresh", expectsRows: false, steps: [{ into: TEMP }] },
    ],
    [
      "deletes",
      "retain",
      { cursor: "later", load: DELETES },
      { interruptsRefresh: false, steps: [{ notesSightings: true }] },
    ],
  ])("%s in a %s", ([, goal, checkpoint, write]) => {
    const transition = synced("merged").interrupt(goal).checkpoint(checkpoint);
    expect({ write: transition.write }).toMatchObject({ write });
  });

  test("a sync's deletes interrupt a refresh", () => {
    const stored = synced("merged");
    stored.interrupt("retain");
    expect(stored.interrupt("sync").checkpoint({ cursor: "later", load: DELETES }).write).toMatchObject({
      tokens: "live",
      interruptsRefresh: true,
    });
  });
});

describe("complete and publish", () => {
  test.for([
    ["merged", "remove", false, { lane: "refresh", request: { state: "all", readBuffer: true } }],
    ["merged", "retain", false, { lane: "live", request: { state: "synced", readBuffer: true } }],
    ["appended", "remove", false, { lane: "refresh", request: { readBuffer: false } }],
    ["opaqueAppended", "remove", false, undefined],
    ["opaqueAppended", "remove", true, { lane: "refresh" }],
    ["merged", "backfillRemove", true, undefined],
    ["appended", "backfillRemove", true, { request: { reread: { coveredBy: "meanwhile" } } }],
    ["pulled", "remove", false, undefined],
  ])("%s stream, %s, synced meanwhile: %s; its closing read", ([plan, goal, hasSynced, read]) => {
    const stored = synced(plan);
    const job = stored.interrupt(goal, "all", true);
    if (hasSynced) stored.run("sync", "meanwhile");
    expect(job.reopen().next).toMatchObject({ kind: "catch-up", read });
  });

  test.for([
    ["merged", "sync", undefined, [], 0, "end"],
    ["merged", "retain", "both", [], 1, "end"],
    ["merged", "keep", "both", [{ kind: "drop-generations", below: 1 }], 1, "end"],
    ["merged", "remove", "both", [{ kind: "swap", from: TEMP, sameKey: true }], 1, "end"],
    ["merged", "backfill", "both", [], 0, "synced"],
    ["merged", "backfillRemove", "both", [{ kind: "replace-range" }], 0, "synced"],
    ["replaced", "sync", "both", [{ kind: "swap" }], 2, null],
    ["versioned", "sync", "live", [{ kind: "close-unseen" }], 0, null],
    ["versioned", "retain", "both", [{ kind: "close-unseen", seen: { generation: 1 } }], 1, null],
  ])("%s stream, %s: ends on the tokens %s", ([plan, goal, tokens, steps, generation, cursor]) => {
    const { state, write, next } = synced(plan).run(goal, "end", { before: 20, after: 19, kept: 19, removed: 1 });
    expect({ tokens: write?.tokens, steps: write?.steps ?? [], state, next }).toMatchObject({
      tokens,
      steps,
      state: { table: { generation }, live: { cursor }, intent: null },
      next: { kind: "end", status: "succeeded" },
    });
  });

  test.for([
    ["merged", "remove", { before: 20, after: 20, kept: 10 }, false],
    ["merged", "remove", { before: 20, after: 20, kept: 9 }, true],
    ["merged", "keep", { before: 4, after: 1, kept: 1 }, true],
    ["replaced", "sync", { before: 30, after: 30, kept: 0 }, false],
    ["replaced", "sync", { before: 11, after: 1, kept: 1 }, false],
    ["replaced", "sync", { before: 12, after: 1, kept: 1 }, true],
    ["replaced", "sync", { before: 1, after: 0, kept: 0 }, true],
    ["versioned", "sync", { before: 30, after: 5, kept: 5 }, true],
  ])("%s stream, %s of %j: the guard stops it: %s", ([plan, goal, measure, stops]) => {
    const run = (allowShrink) => synced(plan).run(goal, "end", { ...measure, removed: 1 }, { allowShrink }).next.kind;
    if (stops) expect(() => run(false)).toThrow(expect.objectContaining({ kind: "needs-person" }));
    expect(run(stops)).toBe("end");
  });
});

describe("conflict, abandon and clear", () => {
  const byHand = (event) => (stored) => {
    const job = stored.job("sync");
    job.open();
    return job.send({ work: undefined, job: "other", ...event });
  };
  const [abandon, clear] = [byHand({ kind: "abandon" }), byHand({ kind: "clear" })];
  const empty = (stored) => Object.assign(stored, { hasRows: false });
  const sync = (stored) => stored.run("sync", "meanwhile");

  test.for([
    ["merged", "sync", "a sync", sync, { read: { request: { state: "meanwhile" } } }],
    [
      "merged",
      "sync",
      "a Remove",
      (stored) => stored.run("remove"),
      { read: { generation: 1, request: { state: "end" } } },
    ],
    ["merged", "remove", "a sync", sync, { read: { request: { state: "half" } } }],
    ["pulled", "remove", "a sync", sync, { read: { request: { state: null } } }],
    ["merged", "remove", "its finishing", (stored) => stored.run("resume"), { kind: "end", status: "succeeded" }],
    ["replaced", "sync", "a sync", sync, { kind: "end", status: "succeeded" }],
  ])("%s stream, %s: goes on after %s", ([plan, goal, , meanwhile, next]) => {
    const stored = synced(plan);
    const job = stored.interrupt(goal);
    meanwhile(stored);
    expect(job.reopen().next).toMatchObject(next);
  });

  test.for([
    ["sync", "was cleared", clear],
    ["remove", "was cleared", clear],
    ["remove", "was abandoned", abandon],
    ["sync", "lost its rows", empty],
  ])("a %s stops if it %s", ([goal, words, meanwhile]) => {
    const stored = synced("merged");
    const job = stored.interrupt(goal);
    meanwhile(stored);
    expect(() => job.reopen()).toThrow(words);
  });

  test("a Remove without a cursor gives up once syncs have overtaken it four times", () => {
    const stored = synced("pulled");
    const job = stored.interrupt("remove");
    const overtake = () => {
      sync(stored);
      job.reopen();
      job.send({ kind: "save", repairs: [] });
    };
    for (let times = 0; times < 3; times++) overtake();
    expect(overtake).toThrow(expect.objectContaining({ kind: "busy" }));
  });

  test.for([
    ["abandon", "remove", abandon, [], { table: { generation: 0 }, live: { cursor: "synced" } }],
    ["abandon", "retain", abandon, [], { table: { generation: 1, completed: [{ generation: 0 }] } }],
    ["clear", "retain", clear, [{ kind: "clear" }], { table: { generation: 2, owner: null }, live: { cursor: null } }],
  ])("%s during a %s", ([, goal, event, steps, state]) => {
    const stored = synced("merged");
    stored.interrupt(goal);
    expect(event(stored)).toMatchObject({ write: { tokens: "both", steps }, state: { ...state, intent: null } });
  });

  test("a platform's cancelled overwrite keeps the rows that it was told were safe", () => {
    const stored = synced("pulled");
    stored.interrupt("overwrite");
    const job = stored.job("add");
    job.start();
    expect(job.send({ kind: "abandon" }).write.steps).toEqual([{ kind: "absorb", from: TEMP }]);
  });
});

describe("holding and keeping", () => {
  const TAKES_ONE = { before: 20, after: 19, kept: 19, removed: 1 };
  const keeping = (name) => {
    const stored = new Stored({ ...PLANS[name], settings: { deduplication: {}, keep_removed: 1000 } });
    stored.run("sync");
    return stored;
  };

  test.for([
    ["hold", true],
    ["resume", true],
    ["sync", true],
    ["publish", false],
  ])("after a hold, %s leaves it held: %s", ([goal, isHeld]) => {
    const stored = synced("merged");
    stored.run("hold");
    expect(stored.run(goal).state.intent?.isHeld ?? false).toBe(isHeld);
  });

  test.for(["remove", "retain", "backfill"])("after a hold, %s is refused", (goal) => {
    const stored = synced("merged");
    stored.run("hold");
    expect(() => stored.run(goal)).toThrow("connector refresh --publish");
  });

  test.for([
    ["merged", "remove", TAKES_ONE, [{ command: "refresh --remove", generations: [{ generation: 0 }] }]],
    ["merged", "remove", undefined, undefined],
    ["merged", "keep", TAKES_ONE, [{ command: "refresh --retain --keep 1" }]],
    ["appended", "remove", undefined, [{ unless: undefined }]],
    ["replaced", "remove", TAKES_ONE, [{ unless: "anywhere" }]],
    ["replaced", "sync", TAKES_ONE, undefined],
    ["versioned", "retain", TAKES_ONE, undefined],
  ])("a %s stream's %s that measures %j leaves %j waiting", ([plan, goal, measure, removals]) => {
    const { state, write } = keeping(plan).run(goal, "end", measure);
    expect({ removals: state.table.removals, keeps: "keepIn" in write.steps[0] }).toMatchObject({
      removals,
      keeps: removals !== undefined,
    });
  });
});

test("the life cycle reads no clock, draws no random number and waits for nothing", () => {
  const files = readdirSync(import.meta.dirname).filter((name) => !name.endsWith(".test.ts"));
  const impure = /Date\.now|new Date\(\)|[rR]andom|\basync\b|Promise|process\.|"node:(?!util|crypto)/;
  expect(files.filter((name) => impure.test(readFileSync(join(import.meta.dirname, name), "utf8")))).toEqual([]);
});
