import { ConnectorError, timeWindows } from "connector/sdk";
import { z } from "zod";
import { MINUTE, partitionOf } from "./model.js";

const PAGE = 2;

/** A source in memory, of one of the model's kinds, with the changes that real ones undergo. */
export class ChangingSource {
  records = [];
  /** The name and type of a field that never has a value. */
  spare = { name: "spare", type: "string" };
  partitions;
  /** What it says of itself, in place of the usual. */
  declares = {};
  /** The share of its records that it shows, while it pretends that those are all. */
  shown = 1;
  isDown = false;
  reads = 0;
  #nextId = 0;

  constructor(readonly kind) {
    this.partitions = kind.hasPartitions ? [0, 1] : [0, 1, 2];
  }

  /** A record may show up as late as overlap and buffer together allow, so `lateness` is a share of those. */
  change({ what, which, value, lateness }, now) {
    const { overlap = 0, buffer = 0, write, sendsDeletes } = this.kind;
    const at = now - Math.floor(lateness * (overlap + buffer)) * MINUTE - MINUTE / 2;
    const living = this.records.filter(({ gone }) => !gone);
    const chosen = living[which % living.length];
    if (what === "add" || !chosen)
      this.records.push(write === "hash" ? { id: 0, value, at: 0 } : { id: this.#newId(value), value, at });
    else if (what === "delete" && sendsDeletes) Object.assign(chosen, { gone: true, at: Math.max(at, chosen.at) });
    else if (what.endsWith("delete")) this.records.splice(this.records.indexOf(chosen), 1);
    else Object.assign(chosen, { value }, what === "edit" && write !== "hash" && { at: Math.max(at, chosen.at) });
  }

  /** One that has been given out, or else one that never will be. */
  pastId(choice) {
    return this.#nextId > 0 ? choice % this.#nextId : -1;
  }

  /** What a read of everything would return now. */
  view() {
    const records = this.records.filter((record) => this.partitions.includes(partitionOf(record)));
    return structuredClone({ records: records.slice(0, records.length * this.shown), partitions: this.partitions });
  }

  readonly definition = {
    name: "model",
    config: z.object({}),
    open: async () => ({
      identity: async () => "",
      check: async () => {},
      streamNames: async () => this.kind.streams ?? ["items"],
      describe: async () => this.#describe(),
      read: (requests) => this.#read(requests),
      ...(this.kind.streams && { readsTogether: true, sharesState: () => true }),
    }),
  };

  /** A record that a test waits for, which has the value 9, goes into a partition that is being read. */
  #newId(value) {
    while (value === 9 && !this.partitions.includes(partitionOf({ id: this.#nextId }))) this.#nextId++;
    return this.#nextId++;
  }

  #describe() {
    const fields = [
      { name: "id", type: "integer" },
      { name: "value", type: "integer" },
      { name: "seen", type: "timestamp" },
      { name: "email", type: "string" },
      ...(this.kind.sendsDeletes ? [{ name: "gone", type: "boolean" }] : []),
      this.spare,
    ];
    const cursor = this.kind.cursor && { kind: this.kind.cursor, field: "seen" };
    return { fields, primaryKey: ["id"], cursor, deleteMarker: this.kind.sendsDeletes && "gone", ...this.declares };
  }

  async *#pages(records) {
    const stillThere = this.kind.sendsDeletes && { gone: false };
    for (let start = 0; start < records.length; start += PAGE) {
      yield records
        .slice(start, start + PAGE)
        .map(({ id, value, at, gone }) =>
          gone ? { id, gone } : { id, value, seen: new Date(at).toISOString(), email: "a@example.com", ...stillThere },
        );
    }
  }

  #between(from, to) {
    return this.view()
      .records.filter(({ at }) => at >= from && at < to)
      .sort((a, b) => a.at - b.at);
  }

  async *#read(requests) {
    this.reads++;
    if (this.isDown) throw new ConnectorError("fatal", "the source is down");
    const last = {};
    for (const request of requests) {
      const { stream } = request;
      for await (const { records, state, position } of this.#readOne(request)) {
        const checkpoints = state === undefined ? {} : { [stream]: { state, position } };
        // Streams that share a state get theirs together.
        if (this.kind.streams) Object.assign(last, checkpoints);
        yield { stream, records, checkpoints: this.kind.streams ? {} : checkpoints };
      }
    }
    yield {
      stream: requests[0].stream,
      records: [],
      checkpoints: last,
      completed: requests.map(({ stream }) => stream),
    };
  }

  async *#readOne(request) {
    const { cursor } = this.#describe();
    if (cursor?.kind === "window") {
      const partitions = this.kind.hasPartitions && (async () => this.partitions.map((partition) => [`${partition}`]));
      const windows = timeWindows("seen", {
        start: "2026-01-01",
        step: "3650d",
        ascending: true,
        partitions: partitions || undefined,
      });
      yield* windows.read(request, ({ window, partitions: [id] }) =>
        this.#pages(
          this.#between(window.from, window.to).filter((record) => !id || partitionOf(record) === Number(id)),
        ),
      );
    } else if (cursor) {
      const until = Date.now();
      for await (const records of this.#pages(this.#between(request.state ?? 0, until))) yield { records };
      yield { records: [], state: until };
    } else {
      let offset = request.state ?? 0;
      for await (const records of this.#pages(this.view().records.slice(offset))) {
        offset += records.length;
        yield { records, state: offset };
      }
    }
  }
}
