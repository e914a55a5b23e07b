import { type Destination, identityColumns, ownColumns, spoolRows } from "connector/contracts";
import { erasedTest } from "../erasure/erased-test.js";
import { holdersOf } from "../erasure/stored-values.js";
import { hasErasure, loadedFields } from "../lifecycle/index.js";
import type { CopyPlan } from "./plan-copy.js";

export type Cells = (string | null)[];
export type RowTest = (cells: Cells) => boolean;

/** Whether a row of the original is one that an erase in the target would have taken. Undefined if none can be. */
export async function erasedRowTest(
  source: Destination,
  { original, table, layout, read }: CopyPlan,
): Promise<RowTest | undefined> {
  const state = table.state.table;
  const erasures = (state.erasures ?? []).filter((each) => !hasErasure(original.state, each));
  const isErased = erasedTest(erasures, loadedFields(state));
  if (!isErased) return undefined;
  const catalog = new Map([...layout.columns, ...ownColumns(layout)].map(({ name, type }) => [name, type]));
  const indexOf = (name: string): number => [...catalog.keys()].indexOf(name);
  const holders = erasures
    .flatMap(({ path }) => holdersOf(path, state, catalog))
    .map(({ column, recordsOf }) => ({ index: indexOf(column.name), recordsOf }));
  const hasValue: RowTest = (cells) =>
    holders.some(({ index, recordsOf }) => cells[index] !== null && recordsOf(cells[index] as string).some(isErased));
  if (layout.write !== "historical") return hasValue;

  const eachRow = (visit: (cells: Cells) => void): Promise<void> =>
    source.readPart(original.name, { columns: read, quote: '"' }, (rows) => {
      for (const cells of spoolRows(rows.map((row) => `${row}\n`).join(""), '"')) visit(cells);
    });
  const [keyIndexes, endIndex] = [identityColumns(layout).map(({ name }) => indexOf(name)), indexOf("_valid_to")];
  const keyOf = (cells: Cells): string => JSON.stringify(keyIndexes.map((index) => cells[index]));
  const endOf = (cells: Cells): number => (cells[endIndex] === null ? Infinity : Date.parse(cells[endIndex] as string));
  // A key goes with all its versions, unless it has a later one than those with the value.
  const ends = new Map<string, number>();
  await eachRow(
    (cells) => hasValue(cells) && ends.set(keyOf(cells), Math.max(endOf(cells), ends.get(keyOf(cells)) ?? 0)),
  );
  if (ends.size > 0)
    await eachRow((cells) => endOf(cells) > (ends.get(keyOf(cells)) ?? Infinity) && ends.delete(keyOf(cells)));
  return (cells) => hasValue(cells) || ends.has(keyOf(cells));
}
