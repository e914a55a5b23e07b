import type { Batch, Checkpoint, SourceRecord } from "connector/contracts";

/** Gathers messages into batches, keeping every checkpoint after the records that it covers. */
export class BatchBuilder {
  #batches: Batch[] = [];
  // Replaced, never cleared: once a Map is in V8's old generation, clearing it frees nothing until a full collection.
  #open = new Map<string, Batch & { extractedAt?: number[] }>();

  record(stream: string, record: SourceRecord, extractedAt?: number): void {
    let batch = this.#open.get(stream);
    if (!batch) {
      batch = { stream, records: [], extractedAt: extractedAt === undefined ? undefined : [] };
      this.#open.set(stream, batch);
      this.#batches.push(batch);
    }
    batch.records.push(record);
    batch.extractedAt?.push(extractedAt as number);
  }

  checkpoint(checkpoints: [stream: string, checkpoint: Checkpoint][]): void {
    const [first] = checkpoints;
    if (!first) return;
    this.#open = new Map();
    this.#batches.push({ stream: first[0], records: [], checkpoints: Object.fromEntries(checkpoints) });
  }

  complete(streams: string[]): void {
    const [stream] = streams;
    if (stream !== undefined) this.#batches.push({ stream, records: [], completed: streams });
  }

  take(): Batch[] {
    const batches = this.#batches;
    this.#batches = [];
    this.#open = new Map();
    return batches;
  }
}
