import { type Json, stringifyJson } from "connector/contracts";

/**
 * A foreign source's state as one table stores it. `own` is that stream's part and `shared` is the rest, so every row
 * holds all that is needed to go on from exactly its own rows.
 */
export type ForeignCursor = {
  kind: "stream" | "global" | "legacy" | "singer";
  own?: Json;
  shared?: Json;
  savedAt?: number;
  /** The hashes of committed records that the source will send again. */
  ahead?: string[];
};

export function foreignCursor(state: Json): ForeignCursor | undefined {
  return (state ?? undefined) as ForeignCursor | undefined;
}

/**
 * Streams that can go in one run of the source. A state that cannot be taken apart fits only the streams that were
 * committed with it, so one that was added, cleared or left behind since then gets a run of its own.
 */
export function runsOf<Request extends { state: Json }>(requests: Request[]): Request[][] {
  const runs = new Map<string, Request[]>();
  for (const request of requests) {
    const { kind, shared } = foreignCursor(request.state) ?? {};
    const key = kind === "global" ? "null" : stringifyJson(shared ?? null);
    runs.set(key, [...(runs.get(key) ?? []), request]);
  }
  return [...runs.values()];
}
