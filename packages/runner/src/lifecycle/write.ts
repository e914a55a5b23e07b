import type { Step } from "connector/contracts";
import { liveContents } from "./facts.js";
import { sameJson } from "./same-json.js";
import type { LaneState, State } from "./state.js";
import type { KnownTable, Transition, Write } from "./types.js";

/** A transition that stores nothing yet. If it arrives at what is stored, there will be nothing to save. */
export function propose({ saved }: Pick<KnownTable, "saved">, transition: Transition): Transition {
  return saved && sameJson(transition.state, saved) ? { ...transition, state: saved } : transition;
}

/** A transition that commits. `mayEmpty` is a table that `state` says has rows, although the steps may take its last. */
export function write(
  table: KnownTable,
  state: State,
  tokens: Write["tokens"],
  steps: Step[] = [],
  { mayEmpty, interruptsRefresh }: { mayEmpty?: string; interruptsRefresh?: boolean } = {},
): Transition {
  const buildsOnRows = (step: Step): boolean =>
    step.kind === "load" ? step.into === table.name : !["swap", "clear", "erase"].includes(step.kind);
  const expectsRows = liveContents(table.state)?.hasRows === true && steps.some(buildsOnRows);
  const ifEmpty = mayEmpty === undefined ? undefined : { table: mayEmpty, state: emptied(state, tokens) };
  return { state, write: { tokens, steps, expectsRows, ifEmpty, interruptsRefresh } };
}

function emptied(state: State, tokens: Write["tokens"]): State {
  const { live, intent } = state;
  const contents = (lane: LaneState): LaneState["contents"] => ({ at: lane.contents?.at ?? 0, hasRows: false });
  return tokens === "refresh" && intent
    ? { ...state, intent: { ...intent, contents: contents(intent) } }
    : { ...state, live: { ...live, contents: contents(live) } };
}
