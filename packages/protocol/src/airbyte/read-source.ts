import { type Batch, type Checkpoint, ConnectorError, type Json, type StreamRequest } from "connector/contracts";
import { BatchBuilder } from "../batch-builder.js";
import { ChildFailure } from "../child/child-process.js";
import { type ForeignCursor, foreignCursor } from "../foreign-state.js";
import type { AirbyteProgram } from "./airbyte-program.js";
import { type ConfiguredStream, streamName } from "./messages.js";
import { RepeatFilter } from "./repeat-filter.js";
import { joinState, splitState } from "./state.js";
import { recordReader } from "./streams.js";

/** The Python CDK's way of saying that there is nothing to resume from. */
const NO_CURSOR = "__ab_no_cursor_state_message";

/** Runs `read` once. Streams count as complete only once it has ended, since a last STATE may follow their status. */
export async function* readSource(
  program: AirbyteProgram,
  requests: (ConfiguredStream & Pick<StreamRequest, "state" | "appends" | "incremental">)[],
  signal: AbortSignal,
): AsyncGenerator<Batch> {
  const catalog = requests.map(({ state, appends, incremental, ...configured }) => configured);
  const names = catalog.map(({ stream }) => streamName(stream));
  const resumable = catalog
    .filter(({ stream, sync_mode }) => sync_mode === "incremental" || stream.is_resumable)
    .map(({ stream }) => streamName(stream));
  const readRecord = recordReader(catalog);
  const statuses = new Map<string, string>();
  const batches = new BatchBuilder();
  const filters = new Map<string, RepeatFilter>();
  for (const { stream, sync_mode, cursor_field, appends, state } of requests) {
    if (appends && sync_mode === "incremental" && cursor_field?.length)
      filters.set(streamName(stream), new RepeatFilter(cursor_field.join("."), foreignCursor(state)));
  }
  const latest = new Map<string, ForeignCursor>();
  /** Until a stream is complete, a state from which a resumed read would repeat records is not committed. */
  const checkpoint = (cursors: [string, ForeignCursor][], isLast: boolean): void => {
    const covered = cursors.flatMap(([stream, given]): [string, Checkpoint][] => {
      const { cursor, exact } = (given.kind === "stream" && filters.get(stream)?.cover(given, isLast)) || {
        cursor: given,
        exact: true,
      };
      latest.set(stream, given);
      return exact || isLast ? [[stream, { state: cursor }]] : [];
    });
    batches.checkpoint(covered);
  };
  const unmoved = requests
    .filter(({ sync_mode, appends, incremental }) => sync_mode === "incremental" && incremental && !appends)
    .map(({ stream, state }): [string, Checkpoint] => [streamName(stream), { state }]);
  let isShared = false;
  let failure: unknown;

  try {
    for await (const messages of program.run(
      "read",
      { catalog: { streams: catalog }, state: joinState(requests) },
      signal,
    )) {
      for (const { type, record, state, trace } of messages) {
        if (type === "RECORD") {
          const [stream, data] = readRecord(record);
          if (!filters.get(stream)?.isRepeat(data)) batches.record(stream, data);
        } else if (type === "STATE") {
          const cursors = splitState(state, resumable).filter(
            ([, { own }]) => !(own as Record<string, Json> | null | undefined)?.[NO_CURSOR],
          );
          isShared ||= cursors.some(([, { kind }]) => kind !== "stream");
          checkpoint(cursors, false);
        } else if (trace?.stream_status) {
          statuses.set(streamName(trace.stream_status.stream_descriptor), trace.stream_status.status);
        }
      }
      // Merging a record twice does no harm, so a source that sends no STATE need not be read to its end before loading starts.
      if (!isShared) batches.checkpoint(unmoved.filter(([stream]) => !latest.has(stream)));
      yield* batches.take();
    }
  } catch (error) {
    if (!(error instanceof ChildFailure)) throw error;
    failure = error;
  }

  const complete = names.filter((name) => (statuses.size === 0 ? !failure : statuses.get(name) === "COMPLETE"));
  const unfinished = names.find((name) => !complete.includes(name));
  if (unfinished !== undefined)
    failure ??= new ConnectorError(
      "transient",
      `the source did not report ${unfinished} as complete, but as ${statuses.get(unfinished) ?? "nothing"}`,
    );
  // After a failure, streams complete only if their states are separate and an unfinished stream explains it.
  if (!failure || (!isShared && unfinished !== undefined)) {
    checkpoint(
      [...latest].filter(([stream]) => complete.includes(stream)),
      true,
    );
    batches.complete(complete);
  }
  yield* batches.take();
  if (failure) throw failure;
}
