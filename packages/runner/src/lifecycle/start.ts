import { assertUsable } from "./goals.js";
import { firstNext } from "./reads.js";
import { startReceiving } from "./start-receiving.js";
import { startRereading } from "./start-rereading.js";
import { startSync } from "./start-sync.js";
import type { Findings, KnownTable, Moment, Transition, Work } from "./types.js";

/** Sets a job's course by the table that it has just opened. `isAgain` if it has started on this table before. */
export function start(table: KnownTable, work: Work, findings: Findings, moment: Moment, isAgain = false): Transition {
  assertUsable(table, work.goal, findings);
  const started = startGoal(table, work, findings, moment, isAgain);
  return {
    ...started,
    next: started.next ?? firstNext({ ...table, state: started.state }, started.work ?? work, moment),
  };
}

function startGoal(table: KnownTable, work: Work, findings: Findings, moment: Moment, isAgain: boolean): Transition {
  const { goal } = work;
  switch (goal.kind) {
    case "sync":
      return startSync(table, work, moment, isAgain);
    case "refresh":
    case "backfill":
      return startRereading(table, { ...work, goal }, findings, moment, isAgain);
    case "receive":
      return isAgain ? { state: table.state } : startReceiving(table, work, goal.generations, findings, moment);
    case "import":
      return { state: table.state };
  }
}
