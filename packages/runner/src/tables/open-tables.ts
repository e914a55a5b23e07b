import { type Column, ConfigError, type Destination, type Layout, type StoredTable } from "connector/core";
import type { StreamPlan } from "../plan.js";
import { MOST_COLUMNS } from "../rows/limits.js";
import { type AssignedColumn, assignColumns } from "./assign-columns.js";
import { decodeState, newId, type State, shapeOf } from "./state.js";
import { leftovers, Table, tempTableOf } from "./table.js";

export interface OpenedTable {
  table: Table;
  /** What the first write will change, to be told to the user then. */
  notes: string[];
}

export interface Opener {
  destination: Destination;
  /** The source's kind and account. */
  identity: string;
  /** The job. */
  id: string;
}

/** Reads the tables' state and works out, without writing, what it must become for these plans. */
export async function openTables(job: Opener, plans: StreamPlan[], mayWriteNext = false): Promise<OpenedTable[]> {
  const { destination } = job;
  if (plans.length === 0) return [];
  const first = await destination.inspect(
    plans.map((plan) => plan.table),
    mayWriteNext,
  );
  // A catalog and a state row may be read an instant apart, so whatever they disagree on is looked at again.
  const doubtful = [...first].filter(([name, stored]) => disagrees(name, stored)).map(([name]) => name);
  const second = doubtful.length > 0 ? await destination.inspect(doubtful) : undefined;
  const opened = plans.map((plan) =>
    openTable(job, plan, (second?.get(plan.table) ?? first.get(plan.table)) as StoredTable),
  );
  for (const { table } of opened) {
    if (second?.has(table.name)) table.listedEarlier = [...(first.get(table.name)?.tables.keys() ?? [])];
    if (!table.saved && table.tables.get(table.name)?.has("_generation_id"))
      await continueGenerations(destination, table);
  }
  return opened;
}

/** An adopted table may have been ours once, and a refresh can only remove generations below its own. */
async function continueGenerations(destination: Destination, { name, tables, state }: Table): Promise<void> {
  const found = await destination.generations(
    { name, tables, layout: { columns: [], write: "append", key: [], order: [] } },
    [],
  );
  const generation = found.at(-1)?.generation ?? 0;
  state.table = {
    ...state.table,
    generation,
    completed: state.table.completed.map((first) => ({ ...first, generation })),
  };
}

function disagrees(name: string, { state: row, tables }: StoredTable): boolean {
  const state = row && decodeState(name, row);
  if (leftovers(name, [...tables.keys()], state).length > 0) return true;
  return state ? lostTable(name, state, tables) || lostTempTable(name, state, tables) : tables.has(name);
}

export function hasLoaded({ live, intent }: State): boolean {
  return (
    live.cursor !== null ||
    live.synced !== undefined ||
    (intent !== null && (intent.cursor !== null || intent.complete))
  );
}

export function lostTable(name: string, state: State, tables: StoredTable["tables"]): boolean {
  return !tables.has(name) && hasLoaded(state);
}

function lostTempTable(name: string, state: State, tables: StoredTable["tables"]): boolean {
  const temp = tempTableOf(name, state);
  return temp !== undefined && !tables.has(temp) && (state.intent?.cursor !== null || state.intent.complete);
}

export function assertOwner(table: string, { table: { owner } }: State, source: string, stream: string): void {
  if (!owner || (owner.source === source && owner.stream === stream)) return;
  throw new ConfigError(
    `The table ${table} holds ${owner.stream} from ${owner.source}, not ${stream} from ${source}. Give this stream another target_table`,
  );
}

function openTable(
  { identity: source, id: job, destination }: Opener,
  plan: StreamPlan,
  stored: StoredTable,
): OpenedTable {
  const { table: name, stream } = plan;
  const notes: string[] = [];
  const existing = stored.tables.get(name);
  let before = stored.state && decodeState(name, stored.state);

  if (!before && existing) {
    if (!plan.settings.adopt) {
      throw new ConfigError(
        `The table ${name} exists, and connector did not make it. Give ${stream} another target_table, or adopt: true to load into it`,
      );
    }
    notes.push(`adopted the table ${name}`);
  }
  const generation = before?.table.generation ?? 0;
  if (before && lostTable(name, before, stored.tables)) {
    notes.push(`the table ${name} is gone, so it is loaded again from the start`);
    before = undefined;
  }
  if (before?.intent && lostTempTable(name, before, stored.tables)) {
    notes.push("the unfinished refresh has lost its temp table, so it starts again");
    before = {
      ...before,
      intent: { ...before.intent, id: newId(), cursor: null, position: undefined, complete: false },
    };
  }
  if (before) assertOwner(name, before, source, stream);

  const columns = assignColumns(plan.fields, before?.table.columns ?? [], existing, destination.traits);
  if (columns.length > MOST_COLUMNS) {
    throw new ConfigError(
      `The table ${name} would have ${columns.length} columns, over the limit of ${MOST_COLUMNS}. Leave some out with exclude_columns`,
    );
  }
  const layout = layoutOf(plan, columns);
  const shape = shapeOf(layout);
  const fields = plan.fields.map((field) => field.name);
  if (before) notes.push(...describeEvolution(before, columns, fields));
  else if (existing) assertKeyFits(plan, layout, existing);

  const state: State = {
    table: {
      epoch: newId(),
      generation,
      completed: [{ generation, madeBy: "sync", job }],
      ...before?.table,
      owner: { source, stream },
      columns,
      fields,
      windowed: plan.cursorKind === "window",
      shape: before && (hasLoaded(before) || before.intent) ? { ...before.table.shape, cursor: shape.cursor } : shape,
    },
    live: before?.live ?? { cursor: null },
    intent: before?.intent ?? null,
  };
  return { table: new Table(name, layout, state, stored), notes };
}

function layoutOf(plan: StreamPlan, assigned: AssignedColumn[]): Layout {
  const names = new Map(assigned.map(({ field, type, name }) => [`${type} ${field}`, name]));
  const byField = new Map(
    plan.fields.map(({ name, type }) => [name, { name: names.get(`${type} ${name}`) as string, type }]),
  );
  const column = (field: string): Column => byField.get(field) as Column;
  return {
    columns: [...byField.values()],
    write: plan.write,
    key: plan.key.map(column),
    order: plan.order.map(({ field, descending }) => ({ name: column(field).name, descending })),
    cursor: plan.cursorField === undefined ? undefined : column(plan.cursorField),
  };
}

function describeEvolution({ table }: State, columns: AssignedColumn[], fields: string[]): string[] {
  const added = columns.slice(table.columns.length).map(({ field, type, name }) => {
    const earlier = table.columns.findLast((column) => column.field === field);
    return earlier
      ? `${field} changed from ${earlier.type} to ${type}: new values go to ${name}, and ${earlier.name} keeps the old ones`
      : `added the column ${name}`;
  });
  const dropped = table.fields.filter((field) => !fields.includes(field));
  return [...added, ...dropped.map((field) => `${field} is no longer loaded; its column keeps the values it has`)];
}

/** Adopted rows with no value in a key column would all be loaded a second time. */
function assertKeyFits(plan: StreamPlan, layout: Layout, existing: Map<string, unknown>): void {
  if (plan.write === "historical")
    throw new ConfigError(
      `${plan.stream} is historical, so it cannot adopt the table ${plan.table}, whose rows have no validity`,
    );
  const absent =
    plan.write === "merge" && plan.strategy === "incremental"
      ? layout.key.findIndex(({ name }) => !existing.has(name))
      : -1;
  if (absent < 0) return;
  throw new ConfigError(
    `The table ${plan.table} cannot be adopted: it has no ${layout.key[absent]?.type} column for the key ${plan.key[absent]}. Add one, or set column_types to match`,
  );
}
