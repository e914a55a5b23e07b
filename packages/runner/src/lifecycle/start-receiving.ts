import type { GivenGenerations } from "connector/contracts";
import { begin, canContinue } from "./intents.js";
import type { Findings, KnownTable, Moment, Transition, Work } from "./types.js";

/** Follows the generations of the platform that sends the records. A load that keeps only its own is a Remove. */
export function startReceiving(
  table: KnownTable,
  work: Work,
  { current, minimum }: GivenGenerations,
  { needsRebuild }: Findings,
  moment: Moment,
): Transition {
  const { state } = table;
  const { intent } = state;
  const replaces = minimum === "current";
  const resumes =
    replaces && intent?.mode === "remove" && intent.generation === current && canContinue(table, work, intent);
  if (intent && !resumes) return { state, work: { ...work, lane: "refresh" }, next: { kind: "abandon" } };

  const isPublished = current === state.table.generation && !needsRebuild;
  if (replaces && (intent || !isPublished)) {
    const { intent: begun } = intent ? state : begin(table, work, { mode: "remove" }, moment);
    return {
      state: { ...state, intent: begun && { ...begun, generation: current ?? begun.generation, complete: false } },
      work: { ...work, lane: "refresh" },
    };
  }
  return {
    state: { ...state, table: { ...state.table, generation: current ?? state.table.generation } },
    work: { ...work, lane: "live" },
  };
}
