import {
  type Catalog,
  DELETED_AT,
  type Field,
  identityColumns,
  ownColumns,
  type StoredTable,
} from "connector/contracts";
import { type AssignedColumn, holds } from "./assign-columns.js";
import { hasLoaded, liveContents, tempTableOf } from "./facts.js";
import type { State, TableState } from "./state.js";

// What people do to a table by hand.

/** What has become of a table whose position no longer has its rows. */
export function lossOf(
  name: string,
  state: State,
  stored: Pick<StoredTable, "tables" | "hasRows">,
): string | undefined {
  if (!stored.tables.has(name)) return hasLoaded(state) ? `the table ${name} is gone` : undefined;
  return !stored.hasRows && liveContents(state)?.hasRows ? `the table ${name} has been emptied` : undefined;
}

export function lostTempTable(name: string, state: State, tables: StoredTable["tables"]): boolean {
  const temp = tempTableOf(name, state);
  return temp !== undefined && !tables.has(temp) && (state.intent?.cursor !== null || state.intent.complete);
}

/** The fields that the source declared last, as far as the state shows their types. */
export function loadedFields({ columns, fields }: TableState): Field[] {
  const types = new Map(columns.map(({ field, type }) => [field, type]));
  return fields.flatMap((name) => (types.has(name) ? { name, type: types.get(name) as Field["type"] } : []));
}

/** The assigned columns that can still be written, and what has happened to those of these fields. */
export function inspectColumns(
  fields: Field[],
  table: TableState,
  catalog: Catalog,
): { columns: AssignedColumn[]; damage?: TableState["damage"] } {
  const wanted = new Set(fields.map(({ name, type }) => `${type} ${name}`));
  const needed = table.columns.filter(({ field, type, isRetired }) => !isRetired && wanted.has(`${type} ${field}`));
  const dropped = [...needed, ...ownColumns(table.shape)].filter(({ name }) => !catalog.has(name));
  const retyped = needed.filter(({ name, type }) => catalog.has(name) && !holds(catalog.get(name), type));
  const columns = table.columns.map((column) => (retyped.includes(column) ? { ...column, isRetired: true } : column));
  if (dropped.length + retyped.length === 0) return { columns };

  const what = [
    ...dropped.map(({ name }) => `the column ${name} has been dropped`),
    ...retyped.map(({ name, type }) => `the column ${name} no longer holds every ${type} exactly`),
  ].join(", and ");
  const matching = [
    ...identityColumns(table.shape).map(({ name }) => name),
    "_valid_from",
    "_valid_to",
    "_is_current",
    ...(table.shape.marksDeletes ? [DELETED_AT.name] : []),
  ];
  const keepsKey = ![...dropped, ...retyped].some(({ name }) => matching.includes(name));
  return { columns, damage: { what, keepsKey } };
}
