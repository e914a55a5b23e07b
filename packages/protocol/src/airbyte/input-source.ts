import { randomUUID } from "node:crypto";
import { addAbortSignal, type Readable } from "node:stream";
import { type Batch, ConnectorError, type GivenGenerations, type SourceDefinition } from "connector/contracts";
import { z } from "zod";
import { BatchBuilder } from "../batch-builder.js";
import { lineBatches } from "../child/lines.js";
import { parseLine } from "../child/parse-line.js";
import { type AirbyteMessage, type ConfiguredStream, type StateMessage, streamName } from "./messages.js";
import type { ProtocolOutput } from "./output.js";
import { describeStream, recordReader } from "./streams.js";

export function generationsOf({
  generation_id,
  minimum_generation_id,
  destination_sync_mode,
}: ConfiguredStream): GivenGenerations {
  const current = generation_id ?? undefined;
  if (current === undefined) return { minimum: destination_sync_mode === "overwrite" ? "current" : 0 };
  return {
    current,
    minimum: minimum_generation_id && minimum_generation_id >= current ? "current" : (minimum_generation_id ?? 0),
  };
}

/** The messages of `airbyte write`, as a source. Each STATE is echoed once the commit that covers it is reported. */
export class InputSource {
  readonly #streams: Map<string, ConfiguredStream>;
  readonly #unechoed: { number: number; state: StateMessage; recordCount: number }[] = [];
  #states = 0;
  #isUsed = false;

  constructor(
    catalog: ConfiguredStream[],
    private readonly input: Readable,
    private readonly output: ProtocolOutput,
  ) {
    this.#streams = new Map(catalog.map((each) => [streamName(each.stream), each]));
  }

  readonly definition: SourceDefinition = {
    name: "airbyte-write",
    config: z.unknown(),
    open: async () => ({
      readsTogether: true,
      identity: async () => "",
      check: async () => {},
      streamNames: async () => [...this.#streams.keys()],
      // Input cannot be asked for again, so it has no cursor. The cursor field only orders records.
      describe: async (name) => {
        const configured = this.#streams.get(name) as ConfiguredStream;
        const versionField = configured.cursor_field?.join(".") || undefined;
        return { ...describeStream(configured), cursor: undefined, versionField };
      },
      read: (_, signal) => this.#read(signal),
    }),
  };

  /** The `streams` of a connection that loads as the catalog says. */
  streamSettings(): Record<string, object> {
    const entries = [...this.#streams].map(([name, { destination_sync_mode, primary_key }]) => {
      const deduplicates = destination_sync_mode === "append_dedup" && primary_key?.length;
      return [
        name,
        { load_strategy: "incremental", deduplication: { strategy: deduplicates ? "multi_field" : "none" } },
      ];
    });
    return Object.fromEntries(entries);
  }

  /** A commit takes every checkpoint made before it, whatever its stream, so states are echoed in their order. */
  committed(position: string | undefined): void {
    const count = this.#unechoed.findLastIndex(({ number }) => number <= Number(position)) + 1;
    for (const { state, recordCount } of this.#unechoed.splice(0, count)) {
      this.output.send({ type: "STATE", state: { ...state, destinationStats: { recordCount } } });
    }
  }

  async *#read(signal: AbortSignal): AsyncGenerator<Batch> {
    if (this.#isUsed)
      throw new ConnectorError(
        "fatal",
        "standard input cannot be read again; what no echoed STATE covers must be sent anew",
      );
    this.#isUsed = true;
    const names = [...this.#streams.keys()];
    const readRecord = recordReader([...this.#streams.values()]);
    const batches = new BatchBuilder();
    const statuses = new Map<string, string>();
    const counts = new Map<string, number>();
    const inputId = randomUUID();
    const checkpoint = (streams: string[]): void => {
      const position = `${++this.#states}`;
      batches.checkpoint(streams.map((stream) => [stream, { state: `${inputId} ${position}`, position }]));
    };
    const log = (line: string): void => this.output.log(line);

    for await (const lines of lineBatches(addAbortSignal(signal, this.input))) {
      try {
        for (const line of lines) {
          const { type, record, state, trace } = parseLine<AirbyteMessage>(line, log) ?? {};
          if (type === "RECORD") {
            const [stream, data] = readRecord(record);
            batches.record(stream, data, isTime(record?.emitted_at) ? record.emitted_at : Date.now());
            counts.set(stream, (counts.get(stream) ?? 0) + 1);
          } else if (state) {
            const named = state.stream && streamName(state.stream.stream_descriptor);
            const covered = named !== undefined && this.#streams.has(named) ? [named] : names;
            checkpoint(covered);
            this.#unechoed.push({
              number: this.#states,
              state,
              recordCount: covered.reduce((sum, stream) => sum + (counts.get(stream) ?? 0), 0),
            });
            for (const stream of covered) counts.delete(stream);
          } else if (trace?.stream_status) {
            statuses.set(streamName(trace.stream_status.stream_descriptor), trace.stream_status.status);
          }
        }
      } finally {
        yield* batches.take();
      }
    }

    // Input that ends without COMPLETE may have been cut off, so it must not remove rows.
    const removes = (name: string): boolean => generationsOf(this.#streams.get(name) as ConfiguredStream).minimum !== 0;
    const complete = names.filter(
      (name) => statuses.get(name) === "COMPLETE" || (statuses.size === 0 && !removes(name)),
    );
    batches.complete(complete);
    yield* batches.take();
    const unfinished = names.filter((name) => !complete.includes(name));
    if (unfinished.length > 0)
      throw new ConnectorError(
        "fatal",
        `the input ended without the status COMPLETE for ${unfinished.join(", ")}, so no old rows were removed`,
      );
  }
}

function isTime(value: unknown): value is number {
  return typeof value === "number" && value >= 0 && value < Date.UTC(9999, 0);
}
