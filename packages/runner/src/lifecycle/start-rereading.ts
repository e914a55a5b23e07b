import { ConfigError, ConnectorError } from "connector/contracts";
import type { StreamPlan } from "../stream-plan.js";
import { backfillRange, requiredBounds } from "./backfill-range.js";
import { compareTerms, termsOf } from "./contract.js";
import { commandOf, finishingCommandOf, wasOvertaken } from "./facts.js";
import { type Aim, begin, lacksColumns, sameAim } from "./intents.js";
import { restarted } from "./restart.js";
import type { Intent } from "./state.js";
import type { Findings, Goal, KnownTable, Moment, Transition, Work } from "./types.js";

type Rereading = Extract<Goal, { kind: "refresh" | "backfill" }>;

const MOST_REREADS = 3;

export const keepsVersions = (stream: string, way = "it takes only a plain --retain"): ConfigError =>
  new ConfigError(`${stream} is historical and keeps its versions, so ${way}`);

/** Begins a refresh or a backfill, or resumes the one that is unfinished. */
export function startRereading(
  table: KnownTable,
  work: Work & { goal: Rereading },
  findings: Findings,
  moment: Moment,
  isAgain: boolean,
): Transition {
  const { state } = table;
  const { goal, plan } = work;
  const { aim, objection } = goal.kind === "refresh" ? refreshAim(goal, plan) : backfillAim(goal, plan);
  if (objection && goal.isNamed) throw new ConfigError(`${plan.stream}: ${objection}`);
  if (objection) return { state, next: { kind: "end", status: "skipped", reason: objection } };

  // A sync's unfinished full refresh is nothing that a person started, but one that the guard stopped can be published.
  const isTakenOver = isAgain || (goal.kind === "refresh" && goal.publishes && state.intent?.complete);
  const intent = state.intent?.mode === "full_refresh" && !isTakenOver ? null : state.intent;
  if (findings.startsOver && (aim ?? intent)?.mode === "backfill")
    throw new ConnectorError(
      "needs-person",
      `${findings.notes.join("; ")}. That takes a sync, so run one before a backfill`,
    );
  const { finished } = state.table;
  if (finished?.job === work.job || finished?.publishedBy === work.job)
    return { state, next: { kind: "end", status: "succeeded" } };
  if (intent) return resume(table, work, intent, aim, moment);
  if (aim) return { state: begin(table, work, aim, moment) };
  return { state, next: { kind: "end", status: "skipped", reason: "no refresh is unfinished" } };
}

/** What a goal comes to for one stream, or why the stream cannot take it. */
type Aimed = { aim?: Aim; objection?: string };

function refreshAim({ aim }: Extract<Goal, { kind: "refresh" }>, plan: StreamPlan): Aimed {
  if (plan.write === "historical" && aim?.keep) throw keepsVersions(plan.stream);
  return aim?.mode === "retain" && plan.strategy === "full_refresh"
    ? { objection: "every sync replaces this stream, so there is nothing to retain" }
    : { aim };
}

function backfillAim(
  { range: asked, asTyped, remove, askedAt }: Extract<Goal, { kind: "backfill" }>,
  plan: StreamPlan,
): Aimed {
  if (plan.strategy === "full_refresh") return { objection: "every sync rereads all of this stream" };
  if (plan.cursorKind !== "window")
    return { objection: "this stream cannot be read by range of time; use `connector refresh`" };
  if (plan.write === "append" && !remove)
    throw new ConfigError(`${plan.stream} appends, so a backfill would double its rows. Add --remove to replace them`);
  if (plan.write === "historical" && remove) throw keepsVersions(plan.stream, "leave out --remove");
  if (remove) requiredBounds(plan, asked);
  const range = backfillRange(plan, asked, remove, askedAt);
  return range[0] < range[1]
    ? { aim: { mode: "backfill", backfill: { range, asTyped, remove } } }
    : { objection: "the range lies before the stream's start, or in a day that has not ended" };
}

function resume(table: KnownTable, work: Work, intent: Intent, aim: Aim | undefined, moment: Moment): Transition {
  const { state } = table;
  const { plan } = work;
  if (aim && intent.mode !== "full_refresh" && (!sameAim(aim, intent) || (intent.isHeld && !aim.isHeld)))
    throw new ConfigError(
      `${plan.stream} has an unfinished ${commandOf(intent)}. Finish it with \`connector ${finishingCommandOf(intent)}\`, or drop it with \`connector refresh --abandon\``,
    );
  const wanted = termsOf(plan, table.layout);
  const { conflicts, losesPosition } = compareTerms(intent, wanted);
  if (conflicts.length > 0)
    throw new ConfigError(
      `${plan.stream} has changed since its refresh began: ${conflicts.join("; ")}. Undo that, or run \`connector refresh --abandon\``,
    );

  const isOutdated = losesPosition || lacksColumns(table);
  const isOvertaken = !isOutdated && wasOvertaken(state, intent, plan.cursorKind !== undefined);
  const publishes = work.goal.kind === "refresh" && work.goal.publishes;
  if (publishes && intent.isHeld && (isOutdated || !intent.complete))
    throw new ConnectorError(
      "needs-person",
      `the held refresh ${isOutdated ? "has to be read again, since the stream's columns or cursor have changed" : "has not read everything"}, so nothing was published. ` +
        `Run ${work.spell("refresh --remove --hold", plan.stream)}, and look again`,
    );
  const resumed = { ...(isOutdated || isOvertaken ? restarted(intent, state.live, moment) : intent), ...wanted };
  if (aim?.isHeld) resumed.isHeld = true;
  else if (publishes && isOvertaken) resumed.isHeld = undefined;
  if (aim?.backfill && intent.backfill && aim.backfill.range[1] > intent.backfill.range[1]) {
    // The same `--since 30d`, typed later, reaches further.
    resumed.backfill = { ...intent.backfill, range: [intent.backfill.range[0], aim.backfill.range[1]] };
    resumed.complete = false;
  }
  return { state: { ...state, intent: resumed }, ...(isOvertaken && readAgain(work, intent)) };
}

function readAgain(work: Work, { id }: Intent): Pick<Transition, "work" | "notes"> {
  const overtaken = [...new Set([...work.overtaken, id])];
  if (overtaken.length > MOST_REREADS)
    throw new ConnectorError(
      "busy",
      "syncs keep loading this stream, which has no cursor. Pause them, and run it again",
    );
  return {
    work: { ...work, overtaken },
    notes: ["a sync has loaded it meanwhile, and it has no cursor, so the refresh reads it again"],
  };
}
