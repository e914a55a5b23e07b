export const MINUTE = 60_000;

/** How each stream under test is configured, and what its source can do. */
export const KINDS = {
  merged: { cursor: "window", write: "merge", overlap: 30, buffer: 30 },
  appended: {
    cursor: "window",
    write: "append",
    overlap: 0,
    buffer: 30,
    settings: { deduplication: { strategy: "none" } },
  },
  opaque: { cursor: "opaque", write: "merge", overlap: 0, buffer: 0 },
  deleting: { cursor: "window", write: "merge", overlap: 30, buffer: 30, sendsDeletes: true },
  marking: {
    cursor: "window",
    write: "merge",
    overlap: 30,
    buffer: 30,
    sendsDeletes: true,
    settings: { deletes: "mark" },
  },
  markingHashes: {
    write: "hash",
    settings: { load_strategy: "incremental", deduplication: { strategy: "record_hash" }, deletes: "mark" },
  },
  partitioned: { cursor: "window", write: "merge", overlap: 30, buffer: 30, hasPartitions: true },
  shared: { cursor: "opaque", write: "merge", overlap: 0, buffer: 0, streams: ["items", "twin"] },
  replaced: { write: "merge" },
  pulled: { write: "merge", settings: { load_strategy: "incremental" } },
  hashed: { write: "hash", settings: { load_strategy: "incremental", deduplication: { strategy: "record_hash" } } },
  versioned: { write: "versions", settings: { load_strategy: "historical" } },
  versionedByTime: {
    cursor: "window",
    write: "versions",
    overlap: 30,
    buffer: 30,
    sendsDeletes: true,
    settings: { load_strategy: "historical" },
  },
};

export const partitionOf = ({ id }) => id % 3;

/** What a table must hold after each command, if nothing disturbs it. It shares no code with the product. */
export class Model {
  rows = [];
  generation = 0;
  completed = [0];
  /** How far syncs have read each partition. */
  ends = [];
  isLoaded = false;
  /** What each refresh or backfill took, oldest first. Undefined if that depended on how two runs interleaved. */
  removals = [];
  /** Fields with the values that have been erased. */
  erased = [];

  constructor(readonly kind) {}

  copy() {
    return Object.assign(new Model(this.kind), structuredClone({ ...this, kind: undefined }), { kind: this.kind });
  }

  /** `seen` is what the source shows: its records and its partitions. */
  sync(seen, now) {
    if (this.kind === KINDS.replaced) return this.#reread(seen, now, 1);
    this.isLoaded = true;
    if (!this.kind.cursor) return this.#load(seen.records, { isWhole: true });
    const [overlap, to] = [this.kind.overlap * MINUTE, now - this.kind.buffer * MINUTE];
    this.#load(seen.records.filter((record) => record.at >= this.#endOf(record) - overlap && record.at < to));
    this.#reach(seen, to);
  }

  /** A sync of a source that has lost its cursor. */
  pull({ records }) {
    this.ends = [];
    this.#load(records, { isWhole: true });
  }

  retain(seen, now, keep = Infinity) {
    const { completed } = this;
    const taken = this.#reread(seen, now, keep);
    if (taken.length > 0) this.#keep(taken, completed);
  }

  /** Returns the rows of the generations that go. */
  #reread(seen, now, keep) {
    this.isLoaded = true;
    this.completed = [...this.completed, ++this.generation].slice(-keep);
    const end = now - this.kind.buffer * MINUTE;
    this.#reach(seen, end);
    this.#load(
      seen.records.filter(({ at }) => this.kind.write !== "append" || at < end),
      { isWhole: true },
    );
    return keep < Infinity ? this.#take(({ generation }) => generation < this.completed[0]) : [];
  }

  /** A historical table keeps its versions, and gets a new one for each key. */
  remove(seen, now) {
    if (this.kind.write === "versions") {
      for (const row of this.rows) row.current = false;
      return this.retain(seen, now);
    }
    const [{ completed }, before] = [this, [...this.rows]];
    const taken = this.#reread(seen, now, 1);
    // A key that the source has deleted counts as taken, but does not wait.
    if (before.some((row) => !this.rows.includes(row))) this.#keep(taken, completed);
  }

  backfill({ records }, from, to, remove) {
    const appends = this.kind.write === "append";
    const inRange = ({ at }) => at >= from && at < to;
    const taken = remove ? this.#take((row) => inRange(row) && !(appends && row.generation !== this.generation)) : [];
    // What a delete took is gone from the backfill's own table, which says nothing of a row outside the range.
    const read = records.filter((record) => inRange(record) && !(remove && record.gone));
    this.#load(read.filter((record) => !appends || record.at < this.#endOf(record)));
    const vanished = taken.filter((row) => appends || !this.rows.some(({ id }) => id === row.id));
    if (vanished.length > 0) this.#keep(vanished, this.completed);
    if (remove)
      for (const { id } of records.filter((record) => inRange(record) && record.gone))
        this.#forget((row) => row.id === id);
  }

  restore(all) {
    for (const removal of this.removals.slice(all ? 0 : -1).reverse()) {
      const present = this.rows.map((row) => this.#identityOf(row));
      for (const row of removal.rows.splice(0)) {
        const at = present.indexOf(this.#identityOf(row));
        if (at < 0) this.rows.push(row);
        else present.splice(at, 1);
      }
      this.completed = [...this.completed, ...removal.generations.splice(0)].sort((a, b) => a - b);
    }
  }

  erase(field, value) {
    this.erased.push([field, value]);
    this.#take((row) => row[field] === value);
    this.#forget((row) => row[field] === value);
  }

  /** Nothing that was removed waits any longer. */
  dropRemovals() {
    this.removals = [];
  }

  /** How many rows differ between this model and `next`, by key or, where rows have none, by content. */
  differenceTo(next) {
    const contentOf = ({ id, value, at }) => `${id} ${value} ${at}`;
    const keyOf = this.kind.write === "merge" ? ({ id }) => id : contentOf;
    const unmatched = [...this.rows];
    const counts = { added: 0, changed: 0 };
    for (const row of next.rows) {
      const at = unmatched.findIndex((each) => keyOf(each) === keyOf(row));
      if (at < 0) counts.added++;
      else if (contentOf(unmatched.splice(at, 1)[0]) !== contentOf(row)) counts.changed++;
    }
    return { ...counts, removed: unmatched.length };
  }

  clear() {
    this.generation++;
    this.lose();
  }

  /** Someone has emptied the table. */
  lose() {
    Object.assign(this, { rows: [], ends: [], removals: [], completed: [this.generation], isLoaded: false });
  }

  /** Whether the shrink guard must stop a sync or a Remove that leads from this model to `next`. */
  shrinksTo(next, command) {
    const [before, after] = [this, next].map(({ rows }) => rows.filter(({ current }) => current));
    if (command === "sync") {
      const followsRead = this.kind === KINDS.replaced || this.kind === KINDS.versioned;
      const lost = before.length - after.length;
      return followsRead && lost > before.length / 2 && (after.length === 0 || lost > 10);
    }
    const sizeOf = ({ generation }) => before.filter((row) => row.generation === generation).length;
    if (this.kind.write === "append") return after.length < Math.max(0, ...before.map(sizeOf)) / 2;
    const kept = this.kind.write === "hash" ? after : after.filter(({ id }) => before.some((row) => row.id === id));
    return kept.length < before.length / 2;
  }

  #identityOf({ id, value, nth, generation }) {
    return { hash: `${value} ${nth}`, append: `${id} ${generation}` }[this.kind.write] ?? id;
  }

  #take(isTaken) {
    const taken = this.rows.filter(isTaken);
    this.rows = this.rows.filter((row) => !isTaken(row));
    return taken;
  }

  #keep(rows, completed) {
    this.removals?.push({ rows, generations: completed.filter((generation) => !this.completed.includes(generation)) });
  }

  #forget(isForgotten) {
    for (const removal of this.removals ?? []) removal.rows = removal.rows.filter((row) => !isForgotten(row));
  }

  #endOf(record) {
    return this.ends[partitionOf(record)] ?? -Infinity;
  }

  #reach({ partitions }, end) {
    for (const partition of partitions) this.ends[partition] = end;
  }

  #load(records, { isWhole = false } = {}) {
    const { write } = this.kind;
    const seen = new Set();
    for (const record of records.filter((each) => !this.erased.some(([field, value]) => each[field] === value))) {
      const nth = [...seen].filter(({ value }) => value === record.value).length;
      const isSame = (row) => row.id === record.id && row.value === record.value && row.at === record.at;
      const matches = (row) =>
        row.current && (write === "hash" ? isSame(row) && row.nth === nth : row.id === record.id);
      let row = write === "append" ? undefined : this.rows.find(matches);
      if (row && write === "versions" && (record.gone || !isSame(row))) row.current = false;
      else if (row && record.gone) this.rows.splice(this.rows.indexOf(row), 1);
      if (record.gone) this.#forget(({ id }) => id === record.id);
      if (record.gone) continue;
      if (!row?.current) row = this.rows[this.rows.push({}) - 1];
      seen.add(Object.assign(row, record, { generation: this.generation, current: true, nth }));
    }
    if (write === "versions" && isWhole) for (const row of this.rows) row.current &&= seen.has(row);
  }
}
