import { type Catalog, type Column, ConfigError, type Layout, ownColumns } from "connector/contracts";
import type { StreamPlan } from "../stream-plan.js";
import { plainName } from "../table-names.js";
import type { AssignedColumn } from "./assign-columns.js";
import type { TableState } from "./state.js";

export function layoutOf(plan: StreamPlan, assigned: AssignedColumn[]): Layout {
  const names = new Map(assigned.map(({ field, type, name }) => [`${type} ${field}`, name]));
  const byField = new Map(
    plan.fields.map(({ name, type }) => [name, { name: names.get(`${type} ${name}`) as string, type }]),
  );
  const column = (field: string): Column => byField.get(field) as Column;
  return {
    columns: [...byField.values()],
    write: plan.write,
    key: plan.key.map(column),
    order: plan.order.map(({ field, descending }) => ({ ...column(field), descending })),
    cursor: plan.cursorField === undefined ? undefined : column(plan.cursorField),
    cursorIsTime: plan.cursorKind === "window" || plan.cursorTime !== undefined,
    ...(plan.settings.deletes === "mark" && { marksDeletes: true }),
  };
}

/** What the user is told of columns that come and go. `keepsValues` says whether a column that is left keeps its own. */
export function describeEvolution(
  table: TableState,
  columns: AssignedColumn[],
  fields: string[],
  keepsValues: (column: string) => boolean,
): string[] {
  const fate = (column: string, kept: string): string => (keepsValues(column) ? kept : "is emptied");
  const added = columns.slice(table.columns.length).map(({ field, type, name }) => {
    const earlier = table.columns.findLast((column) => column.field === field);
    if (!earlier) return `added the column ${name}`;
    const change = earlier.type === type ? field : `${field} changed from ${earlier.type} to ${type}`;
    return `${change}: new values go to ${name}, and ${earlier.name} ${fate(earlier.name, "keeps the old ones")}`;
  });
  const dropped = table.columns.filter(({ field }) => table.fields.includes(field) && !fields.includes(field));
  return [
    ...added,
    ...[...new Map(dropped.map(({ field, name }) => [field, name]))].map(
      ([field, name]) => `${field} is no longer loaded; its column ${fate(name, "keeps the values it has")}`,
    ),
  ];
}

/** What the user is told of a table that was there first. Refuses one whose rows could not be matched. */
export function describeAdoption(plan: StreamPlan, layout: Layout, existing: Catalog): string[] {
  if (plan.write === "historical")
    throw new ConfigError(
      `${plan.stream} is historical, so it cannot adopt the table ${plan.table}, whose rows have no validity`,
    );
  // Rows with no value in a key column would all be loaded a second time.
  const absent =
    plan.write === "merge" && plan.strategy === "incremental"
      ? layout.key.findIndex(({ name }) => !existing.has(name))
      : -1;
  if (absent >= 0)
    throw new ConfigError(
      `The table ${plan.table} cannot be adopted: it has no ${layout.key[absent]?.type} column for the key ${plan.key[absent]}. Add one, or set column_types to match`,
    );
  const siblings = plan.fields.flatMap(({ name: field, type }, index) => {
    const [theirs, ours] = [plainName(field), layout.columns[index]?.name];
    const isLeft = existing.has(theirs) && !layout.columns.some(({ name }) => name === theirs);
    return isLeft ? `its column ${theirs} cannot hold every ${type}, so values of ${field} go to ${ours}` : [];
  });
  return [`adopted the table ${plan.table}`, ...siblings];
}

/** Refuses a table that no row of ours could be added to. */
export function assertWritable({ table, stream }: StreamPlan, layout: Layout, required: string[]): void {
  const written = new Set([...layout.columns, ...ownColumns(layout)].map(({ name }) => name));
  const unfilled = required.filter((name) => !written.has(name));
  if (unfilled.length === 0) return;
  throw new ConfigError(
    `In the table ${table}, ${unfilled.join(", ")} cannot be null and has no default, but ${stream} has no value for it. Give it a default, or drop its NOT NULL`,
  );
}

/** Refuses a rebuild that would empty a column which a foreign key refers to. */
export function assertKeepsReferenced(
  { name: table, referenced }: { name: string; referenced: string[] },
  { columns }: TableState,
  layout: Layout,
  blank: string[],
): void {
  const isAmong = (among: Column[], name: string): boolean => among.some((column) => column.name === name);
  const orphaned = referenced.find(
    (name) => isAmong(columns, name) && (blank.includes(name) || !isAmong(layout.columns, name)),
  );
  if (orphaned === undefined) return;
  throw new ConfigError(
    `A foreign key refers to ${table}.${orphaned}, which would lose its values, and the rows that refer to them with it. Undo the change to that field, or drop the foreign key`,
  );
}
