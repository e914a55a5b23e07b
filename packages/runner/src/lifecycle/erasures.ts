import type { Json } from "connector/contracts";
import { extractionTime } from "./clock.js";
import { isPlaceholder, liveContents } from "./facts.js";
import { sameJson } from "./same-json.js";
import type { Erasure, State } from "./state.js";
import type { Event, KnownTable, Moment, Transition } from "./types.js";
import { write } from "./write.js";

type Names = { connection: string; stream: string };

/** Those that differ only in their hashes become one, since a load hashes a record once for each. */
export function mergedErasures(...lists: (Erasure[] | undefined)[]): Erasure[] | undefined {
  const merged: Erasure[] = [];
  for (const erasure of lists.flatMap((list) => list ?? [])) {
    const same = merged.find((each) => each.salt === erasure.salt && sameScope(each, erasure));
    if (same) same.hashes = [...new Set([...same.hashes, ...erasure.hashes])];
    else merged.push({ ...erasure });
  }
  return merged.length > 0 ? merged : undefined;
}

export function sameScope(a: Omit<Erasure, "salt" | "hashes">, b: Omit<Erasure, "salt" | "hashes">): boolean {
  return a.connection === b.connection && a.stream === b.stream && sameJson(a.path, b.path);
}

export function hasErasure(state: State | undefined, { hashes }: Erasure): boolean {
  return (state?.table.erasures ?? []).some((stored) => hashes.every((hash) => stored.hashes.includes(hash)));
}

export function isMeantFor({ connection, stream }: Erasure, names: Names): boolean {
  return connection === names.connection && (stream ?? names.stream) === names.stream;
}

export function renamedErasures(erasures: Erasure[] | undefined, formerly: Names, names: Names): Erasure[] | undefined {
  return erasures?.map((erasure) =>
    isMeantFor(erasure, formerly)
      ? { ...erasure, connection: names.connection, stream: erasure.stream && names.stream }
      : erasure,
  );
}

/** The state of a table that no job has made yet. Storing an erasure in it stops a first sync that is under way. */
export function placeholder({ newId }: Moment): State {
  const nothing = { generation: 0, completed: [], columns: [], fields: [], windowed: false };
  return {
    table: { owner: null, epoch: newId(), shape: { write: "append", key: [] }, ...nothing },
    live: { cursor: null },
    intent: null,
  };
}

/** Replaces both tokens, so that every job drops what it has read and goes on with the erasure in force. */
export function erase(
  table: KnownTable,
  { erasure, matches, seal }: Extract<Event, { kind: "erase" }>,
  { now }: Moment,
): Transition {
  const state = seal ? sealed(table.state, seal) : table.state;
  const erasures = mergedErasures(state.table.erasures, [erasure]);
  // Rows that went earlier may still be in the destination's files.
  const needsScrub = isPlaceholder(state) ? undefined : true;
  // A table that someone has emptied must still look emptied afterwards.
  const takesLiveRows = matches.has(table.name) && table.hasRows;
  const contents = takesLiveRows ? { at: extractionTime(state, now), hasRows: true } : liveContents(state);
  const erased: State = {
    ...state,
    table: { ...state.table, erasures, needsScrub },
    live: { ...state.live, contents },
  };
  return write(table, erased, "both", matches.size > 0 ? [{ kind: "erase", matches }] : [], {
    mayEmpty: takesLiveRows ? table.name : undefined,
  });
}

function sealed({ table, live, intent }: State, seal: (cursor: Json) => Json): State {
  const hide = <Lane extends { cursor: Json; position?: string }>(lane: Lane): Lane => ({
    ...lane,
    cursor: seal(lane.cursor),
    position: table.windowed ? lane.position : undefined,
  });
  const completed = table.windowed
    ? table.completed
    : table.completed.map((each) => ({ ...each, positionBefore: undefined }));
  return {
    table: { ...table, completed, cursorHadErased: true },
    live: { ...hide(live), beforePause: undefined },
    intent: intent && { ...hide(intent), before: hide(intent.before) },
  };
}
