import type { Step } from "connector/contracts";
import { mergedErasures } from "./erasures.js";
import { liveContents } from "./facts.js";
import type { State } from "./state.js";
import type { Event, KnownTable, Moment, Transition } from "./types.js";
import { write } from "./write.js";

// A copy loads the live table in parts, and gets its position only with the last commit.

type Of<Kind> = Extract<Event, { kind: Kind }>;

/** Also starts one again, and then drops the rows that it had copied. */
export function beginCopy(table: KnownTable, { original, progress }: Of<"begin-copy">, { newId }: Moment): Transition {
  const own = table.saved?.table;
  const erasures = mergedErasures(own?.erasures, original.table.erasures);
  const state: State = {
    table: {
      ...original.table,
      epoch: newId(),
      formerNames: own?.formerNames,
      finished: undefined,
      removals: undefined,
      erasures,
      // An erase in the original may be what makes it start again.
      needsScrub: own?.needsScrub || (table.hasRows && erasures !== undefined) || undefined,
      copy: progress,
    },
    live: { cursor: null },
    intent: null,
  };
  return write(table, state, "both", table.hasRows ? [{ kind: "clear" }] : []);
}

export function copyPart(table: KnownTable, { progress, load }: Of<"copy-part">, { now }: Moment): Transition {
  const { state } = table;
  const live = load ? { ...state.live, contents: { at: now, hasRows: true } } : state.live;
  const steps: Step[] = load ? [{ kind: "load", into: table.name, load, generation: state.table.generation }] : [];
  return write(table, { ...state, table: { ...state.table, copy: progress }, live }, "both", steps);
}

/** An unfinished refresh stays behind, as if it had been abandoned. */
export function endCopy(table: KnownTable, { original, job }: Of<"end-copy">, { now, newId }: Moment): Transition {
  const { state } = table;
  const contents = {
    at: Math.max(now, liveContents(original)?.at ?? 0),
    hasRows: state.live.contents?.hasRows ?? false,
  };
  const finished = { id: newId(), job };
  return write(
    table,
    { ...state, table: { ...state.table, copy: undefined, finished }, live: { ...original.live, contents } },
    "both",
  );
}
