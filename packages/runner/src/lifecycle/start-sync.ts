import { ConnectorError } from "connector/contracts";
import { begin, canContinue, lacksColumns } from "./intents.js";
import type { Intent } from "./state.js";
import type { KnownTable, Moment, Transition, Work } from "./types.js";

export function startSync(table: KnownTable, work: Work, moment: Moment, isAgain: boolean): Transition {
  const { state } = table;
  const { intent, live } = state;
  const { plan } = work;
  if (live.synced?.job === work.job) return { state, next: { kind: "end", status: "succeeded" } };
  if (plan.strategy === "full_refresh") {
    // One that an earlier job read to the end, but did not publish, is stale by now.
    const isCurrent = isAgain || (intent?.mode === "full_refresh" && !intent.complete);
    const resumes = intent && isCurrent && canContinue(table, work, intent) && !lacksColumns(table);
    if (resumes) return { state };
    const notes = intent?.isHeld
      ? ["every sync replaces this stream, so this one takes the place of the held refresh"]
      : [];
    return { state: begin(table, work, { mode: "full_refresh" }, moment), notes };
  }
  if (intent?.mode === "retain" && plan.write === "append" && plan.cursorKind !== "window")
    throw busy(intent, "append the same records");
  if (intent && plan.deleteMarker && plan.cursorKind === "opaque")
    throw busy(intent, "release changes from the source's log that the refresh has yet to read");
  return { state };
}

function busy(intent: Intent, harm: string): ConnectorError {
  return new ConnectorError(
    "busy",
    `a refresh is unfinished, and a sync beside it would ${harm}. Finish it with \`connector refresh${intent.isHeld ? " --publish" : ""}\``,
  );
}
