import { isDeepStrictEqual } from "node:util";
import { parseJson, stringifyJson } from "connector/contracts";
import { commitUpdates, type Table, type Update } from "../tables/table.js";
import type { Job } from "./job.js";
import type { Task } from "./task.js";

function isSaved({ state, saved }: Table): boolean {
  const [proposed, stored] = parseJson(stringifyJson([state, saved])) as unknown[];
  return isDeepStrictEqual(proposed, stored);
}

/**
 * Stores what the tasks propose, and shapes their tables. A table is created after its state, so that it is never
 * ownerless. A column is added before, so that one which the state names and the table lacks has been dropped.
 */
export async function saveTables({ destination, id }: Job, tasks: Task[]): Promise<void> {
  const unsaved = tasks.filter(({ table }) => !isSaved(table) || table.repairs.length > 0);
  for (const { table } of unsaved) if (table.saved && table.tables.has(table.name)) await destination.prepare(table);
  await commitUpdates(
    destination,
    id,
    unsaved.map(({ table }): Update => ({ table, lanes: "both", next: {}, steps: table.repairs.splice(0) })),
  );
  for (const task of tasks) {
    const { table, pursuesIntent } = task;
    task.tell(task.opened.notes);
    await destination.prepare(table, pursuesIntent ? table.tempTable : undefined);
    await table.dropLeftovers(destination);
  }
}
