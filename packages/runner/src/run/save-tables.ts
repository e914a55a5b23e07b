import { earlyWaitingTable, tempTableOf } from "../lifecycle/index.js";
import { commit } from "../tables/commit.js";
import type { Job } from "./job.js";
import type { Task } from "./task.js";

/**
 * Stores what the tasks propose, and shapes their tables. A table is created after its state, so that it is never
 * ownerless. A column is added before, so that one which the state names and the table lacks has been dropped.
 */
export async function saveTables({ destination, id }: Job, tasks: Task[]): Promise<void> {
  const updates = tasks.map(({ table, opened }) => ({
    table,
    transition: table.advance({ kind: "save", repairs: opened.repairs.splice(0) }),
  }));
  for (const { table, transition } of updates)
    if (transition.write && table.saved && table.tables.has(table.name)) await destination.prepare(table);
  await commit(destination, id, updates);
  for (const task of tasks) {
    const { table, work } = task;
    task.tell(task.findings.notes);
    await destination.prepare(table, work.lane === "refresh" ? tempTableOf(table.name, table.state) : undefined);
    const waiting = earlyWaitingTable(table, work);
    if (waiting) await destination.prepareWaiting(table, waiting);
    await table.dropLeftovers(destination);
  }
}
