import { type Batch, ConnectorError, type Json, type StreamInfo, type StreamRequest } from "connector/contracts";
import { isoTime } from "connector/time";
import { foreignCursor } from "./foreign-state.js";
import { BookmarkWatch } from "./future-bookmark.js";

/** A stream to read, with its description. */
export type DescribedRequest = Pick<StreamRequest, "stream" | "state" | "incremental" | "appends"> & {
  info: StreamInfo;
};

const MERGE_INSTEAD = "or give the stream deduplication.unique_columns and run `connector refresh --remove`";

/** Whether the state moves for all of a run's streams or for none. */
const isJoint = (state: Json): boolean => foreignCursor(state)?.shared !== undefined;

/**
 * Keeps one run of a source from using or storing a bookmark that lies in the future. A merging stream reads again from
 * the last state that can be trusted. An appending one would double its rows that way, so it is stopped.
 */
export class BookmarkGuard<Request extends DescribedRequest> {
  readonly #watches = new Map<string, BookmarkWatch>();
  readonly #appending = new Set<string>();
  readonly #held = new Set<string>();
  readonly #stopped = new Map<string, ConnectorError>();

  constructor(
    private readonly requests: Request[],
    private readonly log: (message: string) => void,
  ) {
    for (const { stream, info, incremental, appends = false } of requests) {
      if (!incremental || !info.cursor) continue;
      this.#watches.set(stream, new BookmarkWatch(stream, info, appends));
      if (appends) this.#appending.add(stream);
    }
  }

  async *read(run: (requests: Request[]) => AsyncIterable<Batch>): AsyncGenerator<Batch> {
    const trusted = this.#withTrustedStates();
    if (trusted.length > 0) for await (const batch of run(trusted)) yield this.#vetted(batch);
    for (const error of this.#stopped.values()) throw error;
  }

  #withTrustedStates(): Request[] {
    const states = new Map(this.requests.map(({ stream, state }) => [stream, state]));
    for (const { stream, state, found, affected } of this.#futureAmong(new Map(states))) {
      // Of a global state only the stream's own part is dropped, since the position in the log is still right.
      const isGlobal = foreignCursor(state)?.kind === "global";
      const restarted = isGlobal ? [stream] : affected;
      const remedy = `Correct the record at the source and run \`connector refresh --remove\`, ${MERGE_INSTEAD}`;
      if (this.#stops(restarted, state, `the stored ${found}`, remedy)) continue;
      this.log(`the stored ${found}, so the stream is read again from its start`);
      for (const name of restarted) states.set(name, isGlobal ? { ...foreignCursor(state), own: null } : null);
    }
    return this.requests
      .filter(({ stream }) => !this.#stopped.has(stream))
      .map((request) => ({ ...request, state: states.get(request.stream) ?? null }));
  }

  #vetted(batch: Batch): Batch {
    this.#watches.get(batch.stream)?.notice(batch.records);
    if (!batch.checkpoints && !batch.completed) return batch;
    const checkpoints = new Map(Object.entries(batch.checkpoints ?? {}));
    const states = new Map([...checkpoints].map(([stream, { state }]) => [stream, state]));
    for (const { stream, state, found, affected } of this.#futureAmong(states)) {
      for (const name of affected) checkpoints.delete(name);
      const remedy = `Correct the record at the source and sync again, ${MERGE_INSTEAD}`;
      if (this.#stops(affected, state, `the ${found}`, remedy) || this.#held.has(stream)) continue;
      this.#held.add(stream);
      this.log(`the ${found}, so it is not kept. Until the record is corrected, each sync reads from the one before`);
    }
    for (const stream of this.#stopped.keys()) checkpoints.delete(stream);
    return {
      ...batch,
      checkpoints: batch.checkpoints && Object.fromEntries(checkpoints),
      completed: batch.completed?.filter((stream) => !this.#stopped.has(stream)),
    };
  }

  *#futureAmong(
    states: Map<string, Json>,
  ): Generator<{ stream: string; state: Json; found: string; affected: string[] }> {
    for (const [stream, state] of states) {
      const time = this.#watches.get(stream)?.futureIn(state);
      if (time === undefined) continue;
      const found = `bookmark of ${stream} is in the future (${isoTime(time).slice(0, 10)}), where it would skip every new record`;
      yield { stream, state, found, affected: isJoint(state) ? [...states.keys()] : [stream] };
    }
  }

  /** Stops the first of the streams that appends, if any does. With a joint state that ends the run. */
  #stops(streams: string[], state: Json, found: string, remedy: string): boolean {
    const appending = streams.find((stream) => this.#appending.has(stream));
    if (appending === undefined) return false;
    const message = `${found}. Reading from an earlier one would double the rows of ${appending}, which appends. ${remedy}`;
    const error = new ConnectorError("needs-person", message);
    if (isJoint(state)) throw error;
    this.#stopped.set(appending, error);
    return true;
  }
}
