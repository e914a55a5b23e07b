import { ConnectorError } from "connector/contracts";
import type { StreamPlan } from "../stream-plan.js";
import type { Lane, State } from "./state.js";
import type { Findings, Goal, KnownTable } from "./types.js";

/** The lane that a job starts on. */
export function laneOf({ kind }: Goal, { strategy }: StreamPlan): Lane {
  return kind === "refresh" || kind === "backfill" || (kind === "sync" && strategy === "full_refresh")
    ? "refresh"
    : "live";
}

/** Whether a job replaces all of a table's rows, and so may change what they are made from. */
export function rebuilds(goal: Goal, saved: State | undefined): boolean {
  if (goal.kind === "receive") return goal.generations.minimum === "current";
  return goal.kind === "refresh" && (goal.aim ?? saved?.intent)?.mode === "remove";
}

/** Throws unless a job with this goal may go on with the table. */
export function assertUsable({ saved }: KnownTable, goal: Goal, { needsRebuild }: Findings): void {
  const from = saved?.table.copy?.from;
  if (from !== undefined)
    throw new ConnectorError(
      "busy",
      `a copy from ${from} is unfinished. Finish it with \`connector copy --from ${from}\`, or drop it with \`connector clear\``,
    );
  if (needsRebuild && !rebuilds(goal, saved)) throw needsRebuild;
}
