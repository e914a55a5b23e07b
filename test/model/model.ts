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

  constructor(readonly kind) {}

  copy() {
    return Object.assign(new Model(this.kind), structuredClone({ ...this, kind: undefined }), { kind: this.kind });
  }

  /** `seen` is what the source shows: its records and its partitions. */
  sync(seen, now) {
    if (this.kind === KINDS.replaced) return this.remove(seen, now);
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
    this.isLoaded = true;
    this.completed = [...this.completed, ++this.generation].slice(-keep);
    const end = now - this.kind.buffer * MINUTE;
    this.#reach(seen, end);
    this.#load(
      seen.records.filter(({ at }) => this.kind.write !== "append" || at < end),
      { isWhole: true },
    );
    if (keep < Infinity) this.rows = this.rows.filter(({ generation }) => generation >= this.completed[0]);
  }

  /** A historical table keeps its versions, and gets a new one for each key. */
  remove(seen, now) {
    if (this.kind.write !== "versions") return this.retain(seen, now, 1);
    for (const row of this.rows) row.current = false;
    this.retain(seen, now);
  }

  backfill({ records }, from, to, remove) {
    const appends = this.kind.write === "append";
    const inRange = ({ at }) => at >= from && at < to;
    if (remove) this.rows = this.rows.filter((row) => !inRange(row) || (appends && row.generation !== this.generation));
    // What a delete took is gone from the backfill's own table, which says nothing of a row outside the range.
    const read = records.filter((record) => inRange(record) && !(remove && record.gone));
    this.#load(read.filter((record) => !appends || record.at < this.#endOf(record)));
  }

  clear() {
    this.generation++;
    this.lose();
  }

  /** Someone has emptied the table. */
  lose() {
    Object.assign(this, { rows: [], ends: [], completed: [this.generation], isLoaded: false });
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

  #endOf(record) {
    return this.ends[partitionOf(record)] ?? -Infinity;
  }

  #reach({ partitions }, end) {
    for (const partition of partitions) this.ends[partition] = end;
  }

  #load(records, { isWhole = false } = {}) {
    const { write } = this.kind;
    const seen = new Set();
    for (const record of records) {
      const isSame = (row) => row.id === record.id && row.value === record.value && row.at === record.at;
      const matches = (row) => row.current && (write === "hash" ? isSame(row) && !seen.has(row) : row.id === record.id);
      let row = write === "append" ? undefined : this.rows.find(matches);
      if (row && write === "versions" && (record.gone || !isSame(row))) row.current = false;
      else if (row && record.gone) this.rows.splice(this.rows.indexOf(row), 1);
      if (record.gone) continue;
      if (!row?.current) row = this.rows[this.rows.push({}) - 1];
      seen.add(Object.assign(row, record, { generation: this.generation, current: true }));
    }
    if (write === "versions" && isWhole) for (const row of this.rows) row.current &&= seen.has(row);
  }
}
