import { type DestinationTraits, OWN_COLUMN, type StoredValue, type TableTarget } from "connector/contracts";
import { Misfit } from "./misfit.js";
import type { RowShape } from "./row-shape.js";

export const TOO_WIDE = new Misfit("the row has no room for it");

/** Empties the cells that a row has no room for, and returns their fields. */
export type Narrower = (cells: string[]) => string[];

/** How many of the table's columns are neither ours nor in its layout. */
export function countOtherColumns(table: TableTarget): number {
  const written = new Set(table.layout.columns.map(({ name }) => name));
  const existing = [...(table.tables.get(table.name)?.keys() ?? [])];
  return existing.filter((name) => !written.has(name) && !OWN_COLUMN.test(name)).length;
}

export function mayOverflow({ fields, otherColumns }: RowShape, { valuesThatFit }: DestinationTraits): boolean {
  return valuesThatFit !== undefined && valuesThatFit(fields, otherColumns) < fields.length;
}

/** Undefined where every row fits. The key, cursor and order fields always stay. Of the others, the last are emptied first. */
export function narrower(shape: RowShape, traits: DestinationTraits): Narrower | undefined {
  const { valuesThatFit, quote } = traits;
  if (!valuesThatFit || !mayOverflow(shape, traits)) return undefined;
  const needed = new Set([...shape.key, ...shape.orderFields, shape.cursorField]);
  const neededFirst = shape.fields
    .map((field, index) => ({ ...field, index, isNeeded: needed.has(field.name) }))
    .sort((a, b) => Number(b.isNeeded) - Number(a.isNeeded));
  const textOf = (cell: string): string =>
    cell.startsWith(quote) ? cell.slice(1, -1).replaceAll(quote + quote, quote) : cell;
  return (cells) => {
    const filled = neededFirst.filter(({ index }) => cells[index] !== "");
    // Most wide rows are sparse, and fit whatever their values are.
    if (valuesThatFit(filled, shape.otherColumns) === filled.length) return [];
    const values = filled.map(({ type, index }): StoredValue => ({ type, text: textOf(cells[index] as string) }));
    const overflow = filled.slice(valuesThatFit(values, shape.otherColumns)).filter(({ isNeeded }) => !isNeeded);
    for (const { index } of overflow) cells[index] = "";
    return overflow.map(({ name }) => name);
  };
}
