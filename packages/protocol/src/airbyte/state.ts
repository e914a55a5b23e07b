import { type Json, stringifyJson } from "connector/contracts";
import { mangled } from "../child/parse-line.js";
import { type ForeignCursor, foreignCursor } from "../foreign-state.js";
import { type Descriptor, descriptorOf, type StateMessage, streamName } from "./messages.js";

/** What a STATE message means for each of the given streams. One that spans streams gives every one a cursor. */
export function splitState(
  state: StateMessage | undefined,
  streams: string[],
): [stream: string, cursor: ForeignCursor][] {
  if (state?.stream && state.type !== "GLOBAL") {
    const stream = streamName(state.stream.stream_descriptor);
    return streams.includes(stream) ? [[stream, { kind: "stream", own: state.stream.stream_state ?? null }]] : [];
  }
  if (state?.global) {
    const { shared_state: shared = null, stream_states = [] } = state.global;
    const own = new Map(stream_states.map((each) => [streamName(each.stream_descriptor), each.stream_state]));
    const savedAt = Date.now();
    return streams.map((stream) => [stream, { kind: "global", shared, own: own.get(stream), savedAt }]);
  }
  if (state?.data === undefined) throw mangled("a STATE without a state");
  return streams.map((stream) => [stream, { kind: "legacy", shared: state.data }]);
}

/** The contents of a `--state` file for streams that are read together, or undefined to start from the beginning. */
export function joinState(streams: { stream: Descriptor; state: Json }[]): StateMessage[] | Json | undefined {
  const stored = streams.flatMap(({ stream, state }) => {
    const cursor = foreignCursor(state);
    return cursor ? [{ stream_descriptor: descriptorOf(stream), ...cursor }] : [];
  });
  const [newest] = stored.toSorted((a, b) => (b.savedAt ?? 0) - (a.savedAt ?? 0));
  if (!newest) return undefined;
  if (newest.kind === "legacy") return newest.shared ?? undefined;
  // A stream that was not read while the shared position moved on has missed changes, so it starts again.
  const current = stored.filter(
    ({ shared, own }) => (own ?? null) !== null && stringifyJson(shared) === stringifyJson(newest.shared),
  );
  const stream_states = current.map(({ stream_descriptor, own }) => ({ stream_descriptor, stream_state: own }));
  if (newest.kind === "global") return [{ type: "GLOBAL", global: { shared_state: newest.shared, stream_states } }];
  return stream_states.map((stream): StateMessage => ({ type: "STREAM", stream }));
}
