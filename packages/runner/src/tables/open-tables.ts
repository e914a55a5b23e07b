import type { Destination } from "connector/contracts";
import { assertClockAgrees } from "../lifecycle/clock.js";
import { type OpenedTable, type Opener, Opening } from "../lifecycle/opening.js";
import { assertNoRival } from "../lifecycle/owner.js";
import { hasLoaded } from "../lifecycle/state.js";
import type { StreamPlan } from "../plan.js";
import { lasting, madeFrom, planAsMade } from "./as-made.js";
import type { Surveyed } from "./survey.js";
import type { Table } from "./table.js";

export type { OpenedTable, Opener };

/** A stream's plan for the table that it has. */
export function planForTable(
  { connection, operation }: Opener,
  stream: string,
  surveyed: Surveyed,
): Promise<{ plan: StreamPlan; notes: string[] }> {
  const { saved } = surveyed;
  const { connection: owner = connection.name, stream: owned } = saved?.table.owner ?? {};
  const isOurs = saved && owner === connection.name && owned === stream && !operation.isFed;
  if (!isOurs) return planAsMade(connection, stream, undefined);
  const made = hasLoaded(saved) ? madeFrom(saved.table, saved) : undefined;
  if (!operation.rebuilds?.(stream, saved)) return planAsMade(connection, stream, made);
  const { intent } = saved;
  return planAsMade(connection, stream, intent?.mode === "remove" ? madeFrom(intent, saved) : made && lasting(made));
}

/**
 * Compares each plan with its table's owner, terms and condition, and works out, without writing, what the state must
 * become. It throws for what no stream should go on after.
 */
export async function openTables(
  job: Opener,
  plans: StreamPlan[],
  survey: Map<string, Surveyed>,
): Promise<OpenedTable[]> {
  const surveyed = (plan: StreamPlan): Surveyed => survey.get(plan.table) as Surveyed;
  for (const plan of plans) assertClockAgrees(surveyed(plan).clockLead);
  const unclaimed = plans.filter((plan) => surveyed(plan).saved?.table.owner?.connection !== job.connection.name);
  const opened = plans.map((plan) => new Opening(job, plan, surveyed(plan)).open());
  await assertNoRival(
    job.connection,
    unclaimed.map(({ table }) => table),
  );
  for (const { table } of opened)
    if (!table.saved && table.tables.get(table.name)?.has("_generation_id"))
      await continueGenerations(job.destination, table);
  return opened;
}

/** An adopted table may have been ours once, and a refresh can only remove generations below its own. */
async function continueGenerations(destination: Destination, table: Table): Promise<void> {
  const { name, tables, hasRows, referenced, state } = table;
  const found = await destination.generations(
    { name, tables, hasRows, referenced, layout: { columns: [], write: "append", key: [], order: [] } },
    [],
  );
  const generation = found.at(-1)?.generation ?? 0;
  state.table = {
    ...state.table,
    generation,
    completed: state.table.completed.map((first) => ({ ...first, generation })),
  };
}

/** Throws unless the job may go on with the table. */
export function assertUsable(
  { operation }: Opener,
  { stream }: StreamPlan,
  { table, needsRebuild }: Pick<OpenedTable, "table" | "needsRebuild">,
): void {
  if (needsRebuild && !operation.rebuilds?.(stream, table.saved)) throw needsRebuild;
}
