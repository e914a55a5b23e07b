import { ConnectorError, type Measure, type RemovingStep } from "connector/contracts";
import { finishingCommandOf } from "./facts.js";
import type { KnownTable, Work } from "./types.js";

const HALF = 0.5;
/** A small table may well lose most of its rows from one read to the next. */
const FEW_ROWS = 10;

/** Every step that removes or closes rows passes here. Throws if it takes more than anyone has agreed to. */
export function assertMayRemove({ state }: KnownTable, work: Work, step: RemovingStep, measure: Measure): void {
  const { plan, spell } = work;
  const intent = work.lane === "refresh" && state.intent?.mode !== "full_refresh" ? state.intent : null;
  // A table that follows each whole read may see every key change, as a daily snapshot does, so its rows are counted.
  const followsRead = !intent || step.kind === "close-unseen";
  const { before } = measure;
  const left = followsRead ? measure.after : measure.kept;
  const { max_shrink: most } = plan.settings;
  const isFew = before - left <= FEW_ROWS && (most === undefined || most > HALF);
  const isOrdinary = followsRead && (left === 0 ? plan.mayBeEmpty : isFew);
  const unread = most === 1 ? undefined : (work.lane === "refresh" ? state.intent : state.live)?.unread;
  // Rows that cannot be matched by key may go even where the count stays the same.
  const isUnmatched = plan.write === "append" || (step.kind === "swap" && !step.sameKey);
  const mayTakeUnread = unread !== undefined && (isUnmatched ? before : measure.removed) > 0;
  const isWithinLimit = isOrdinary || before - left <= before * (most ?? HALF);
  if (work.allowShrink || (isWithinLimit && !mayTakeUnread)) return;

  const outcome =
    step.kind === "close-unseen" ? "would stay current, so none was closed" : "would be left, so none was removed";
  const ways = intent
    ? `The source may have a short memory, or the credentials less access. See the rows with ${spell("diff")}. Go ahead with ${spell(`${finishingCommandOf(intent)} --allow-shrink`)}, ` +
      `or keep the rows with ${spell("refresh --abandon")}`
    : `The read may have been cut short, and the next sync reads afresh. If it is right, run ${spell("sync --allow-shrink", plan.stream)}`;
  const cause = mayTakeUnread
    ? `the read was not complete, so no row was removed or closed: ${unread}`
    : `only ${left} of ${before} rows ${outcome}`;
  throw new ConnectorError("needs-person", `${cause}. ${ways}`);
}
