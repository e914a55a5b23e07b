import type { Json } from "connector/contracts";
import { type ForeignCursor, foreignCursor } from "../foreign-state.js";

type TapState = { bookmarks?: Record<string, Json>; currently_syncing?: Json };

/**
 * A tap's state, for each of the given streams. Where it is only bookmarks, each stream keeps its own and can be reset
 * alone. `currently_syncing` is left out, since some taps skip the streams that come before it.
 */
export function splitTapState(
  value: Json,
  streams: string[],
  everyStream: string[],
): [stream: string, cursor: ForeignCursor][] {
  const { bookmarks = {}, currently_syncing, ...rest } = (value ?? {}) as TapState;
  const isByStream =
    Object.keys(rest).length === 0 && Object.keys(bookmarks ?? {}).every((name) => everyStream.includes(name));
  return streams.map((stream) => [
    stream,
    isByStream ? { kind: "singer", own: bookmarks?.[stream] } : { kind: "singer", shared: { ...rest, bookmarks } },
  ]);
}

export function joinTapState(cursors: [stream: string, state: Json][]): Json | undefined {
  const shared = cursors.map(([, state]) => foreignCursor(state)?.shared).find(Boolean);
  const bookmarks = cursors.flatMap(([stream, state]) =>
    foreignCursor(state)?.own ? [[stream, foreignCursor(state)?.own]] : [],
  );
  return shared ?? (bookmarks.length > 0 ? { bookmarks: Object.fromEntries(bookmarks) } : undefined);
}
