import { ConnectorError } from "connector/contracts";
import { lossOf } from "./damage.js";
import { sameJson } from "./same-json.js";
import { start } from "./start.js";
import type { State } from "./state.js";
import type { Event, KnownTable, Moment, Transition } from "./types.js";

type Conflict = Extract<Event, { kind: "conflict" }>;

/** Goes on from what is stored now, unless another job has finished or ended this one's work. */
export function conflict(table: KnownTable, event: Conflict, moment: Moment): Transition {
  const { saved: now } = table;
  const { saved: before } = event.before;
  if (before && now) {
    assertUndisturbed(table, event, before, now);
    if (isFinishedByOther(event, before, now))
      return { state: table.state, next: { kind: "end", status: "succeeded" } };
  }
  return start(table, event.work, event.findings, moment, true);
}

const stopped = (cause: string): ConnectorError => new ConnectorError("fatal", cause);

function assertUndisturbed(table: KnownTable, event: Conflict, before: State, now: State): void {
  const { lane, plan } = event.work;
  // The job's own proposal may have been stored by a commit whose reply was lost.
  const changed = (part: "epoch" | "contract"): boolean =>
    [before, event.before.state].every((known) => !sameJson(now.table[part], known.table[part]));
  if (changed("epoch")) throw stopped(`the table ${table.name} was cleared while this job ran, so the job stopped`);
  // A full refresh replaces the rows and their settings, whatever has become of them.
  if (plan.strategy === "full_refresh") return;
  const intent = lane === "refresh" ? before.intent : null;
  const isFinished = intent !== null && now.table.finished?.id === intent.id;
  if (!isFinished && before.table.contract && changed("contract"))
    throw stopped(`another run changed the settings of the table ${table.name}, so this job stopped`);
  // Starting over could go on for ever, if whatever took the rows does so again.
  if ((event.hasCommitted || intent) && lossOf(table.name, now, table))
    throw stopped(`the table ${table.name} lost its rows while this job ran, so the job stopped`);
}

function isFinishedByOther({ work, before: known }: Conflict, before: State, now: State): boolean {
  const { intent } = before;
  if (work.lane === "live" || !intent || now.intent?.id === intent.id || now.intent?.job === intent.job) return false;
  // Every job on a full refresh stream does the same work, so one that has taken this one's place is as good.
  const isReplaceable = work.plan.strategy === "full_refresh";
  const { finished } = now.table;
  if (finished?.id === intent.id || (isReplaceable && finished?.id !== before.table.finished?.id)) return true;
  if (now.intent?.id === known.state.intent?.id || (isReplaceable && now.intent)) return false;
  throw stopped("the refresh was abandoned while this job ran, so the job stopped");
}
