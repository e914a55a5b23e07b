import { hasLoaded } from "./facts.js";
import { rebuilds } from "./goals.js";
import type { Contract, Owner, RowSettings, State, Terms } from "./state.js";
import type { Goal } from "./types.js";

/** What is known of how rows were made. */
export interface Made {
  strategy?: Contract["strategy"];
  settings?: Partial<RowSettings>;
  write: Terms["shape"]["write"];
  key: string[];
}

/** What a job takes from the table for the settings that its configuration leaves out. */
export function madeFor(goal: Goal, wanted: Owner, saved: State | undefined): Made | undefined {
  const { connection = wanted.connection, stream } = saved?.table.owner ?? {};
  if (!saved || connection !== wanted.connection || stream !== wanted.stream || goal.kind === "receive")
    return undefined;
  const made = hasLoaded(saved) ? madeFrom(saved.table, saved) : undefined;
  if (!rebuilds(goal, saved)) return made;
  return saved.intent?.mode === "remove" ? madeFrom(saved.intent, saved) : made && lasting(made);
}

/** Whether a stream stays guarded from earlier jobs, which may have seen tables that this one does not look at. */
export function staysGuarded(goal: Goal, saved: State | undefined): boolean {
  return Boolean(saved?.table.owner && saved.table.isGuarded && !rebuilds(goal, saved));
}

/** What the rows of a table, or of its refresh, were made from. */
function madeFrom({ shape, contract }: Terms, { table, live }: State): Made {
  if (contract) return { ...contract, write: shape.write };
  const key = shape.key.flatMap((column) => table.columns.find(({ name }) => name === column.name)?.field ?? []);
  // Format 1 does not say, but by default a full refresh leaves no cursor, and it makes a generation of its own.
  const endedInSwap = ["full_refresh", "remove"].includes(table.completed.at(-1)?.madeBy ?? "");
  const wasIncremental = live.cursor !== null || (live.synced && !endedInSwap);
  const strategy = shape.write === "historical" ? "historical" : wasIncremental ? "incremental" : undefined;
  return { write: shape.write, key, strategy };
}

/** A rebuild takes the configuration as written, except that leaving a setting out never ends a history, marks or a protection. */
function lasting(made: Made): Made {
  const { exclude_columns, hash_columns, deletes } = made.settings ?? {};
  const settings = { exclude_columns, hash_columns, deletes };
  return made.strategy === "historical" ? { ...made, settings } : { write: "append", key: [], settings };
}
