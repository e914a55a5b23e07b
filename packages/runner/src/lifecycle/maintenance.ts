import { ConfigError, type Step } from "connector/contracts";
import { renamedErasures } from "./erasures.js";
import { liveContents, tempTableOf, usesTempTable } from "./facts.js";
import { canContinue } from "./intents.js";
import type { Intent, State } from "./state.js";
import type { Event, KnownTable, Moment, Transition, Work } from "./types.js";
import { write } from "./write.js";

// The events that need no read of the source.

/** Drops the intent. Rows that it has loaded into the live table stay. */
export function abandon(table: KnownTable, work: Work | undefined): Transition {
  const { state } = table;
  const { intent, live } = state;
  if (!intent) return { state };
  const from = tempTableOf(table.name, state);
  const absorbs = work && from && table.tables.has(from) && isOwedRows(table, work, intent);
  const at = Math.max(live.at ?? 0, usesTempTable(intent) ? 0 : (intent.at ?? 0)) || undefined;
  const contents = absorbs && intent.contents?.hasRows ? intent.contents : liveContents(state);
  const steps: Step[] = absorbs ? [{ kind: "absorb", from }] : [];
  return write(table, { ...state, live: { ...live, at, contents }, intent: null }, "both", steps);
}

/** The platform has been told that a cancelled refresh's rows are safe, so they stay unless this load removes them. */
function isOwedRows(table: KnownTable, work: Work, intent: Intent): boolean {
  const minimum = work.goal.kind === "receive" ? work.goal.generations.minimum : "current";
  return minimum !== "current" && intent.generation >= minimum && canContinue(table, work, intent);
}

export function clear(table: KnownTable, job: string, moment: Moment): Transition {
  const generation = table.state.table.generation + 1;
  const completed = [{ generation, madeBy: "clear" as const, job, finishedAt: moment.now }];
  const cleared = released(table.state, moment);
  const steps: Step[] = table.tables.has(table.name) ? [{ kind: "clear" }] : [];
  return write(table, { ...cleared, table: { ...cleared.table, generation, completed } }, "both", steps);
}

export function release(table: KnownTable, moment: Moment): Transition {
  return write(table, released(table.state, moment), "both");
}

/** A table that no connection owns and that has no position. Its new epoch stops the jobs that were loading it. */
function released({ table }: State, { newId }: Moment): State {
  return {
    table: {
      ...table,
      owner: null,
      epoch: newId(),
      finished: undefined,
      damage: undefined,
      predatesContract: undefined,
      removals: undefined,
      copy: undefined,
    },
    live: { cursor: null },
    intent: null,
  };
}

export function rename(table: KnownTable, { owner, formerly }: Extract<Event, { kind: "rename" }>): Transition {
  const { state } = table;
  const isSame = formerly.connection === owner.connection && formerly.stream === owner.stream;
  const formerNames = [...(state.table.formerNames ?? []), ...(isSame ? [] : [formerly])];
  const erasures = renamedErasures(state.table.erasures, formerly, owner);
  return write(table, { ...state, table: { ...state.table, owner, formerNames, erasures } }, "both");
}

export function scrub(table: KnownTable): Transition {
  return write(table, { ...table.state, table: { ...table.state.table, needsScrub: undefined } }, "both");
}

export function importCursor(
  table: KnownTable,
  { work, cursor, withoutHistory }: Extract<Event, { kind: "import" }>,
): Transition {
  const { live, intent } = table.state;
  if (live.cursor !== null || live.synced || intent)
    throw new ConfigError(
      `${work.plan.stream} already has a position here, and another could skip or double rows. Run \`connector clear\` first`,
    );
  if (!table.hasRows && !withoutHistory)
    throw new ConfigError(
      `The table ${table.name} has no rows, so it would never get those before that position. Load into the other tool's table with adopt: true, ` +
        "or just sync. If you keep that history elsewhere, add --without-history",
    );
  return { state: { ...table.state, live: { ...live, cursor } } };
}
