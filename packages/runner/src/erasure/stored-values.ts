import { type Catalog, type Column, OWN_COLUMN, parseJson, type SourceRecord } from "connector/contracts";
import type { TableState } from "../lifecycle/index.js";
import { pathTouches } from "../privacy/names.js";
import type { Change } from "../rows/meta-cells.js";

/** A column, with the part of a record that one of its values stands for. */
export interface Holder {
  column: Column;
  /** Undefined for `_meta` and `_extra`. */
  field?: string;
  recordsOf(text: string): SourceRecord[];
}

/** Some databases spell a JSON string without its quotes. */
function parsed(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}

const EXTRA: Holder = { column: { name: "_extra", type: "json" }, recordsOf: (text) => [parsed(text) as SourceRecord] };

/** It has the originals of the values that did not fit. */
const META: Holder = {
  column: { name: "_meta", type: "json" },
  recordsOf: (text) =>
    ((parsed(text) as { changes?: Change[] })?.changes ?? []).map(({ field, original, original_json }) => {
      const value = original_json === undefined ? original : parsed(original_json);
      return (
        field === "_extra" && typeof value === "string"
          ? parsed(value)
          : field === "_extra"
            ? value
            : { [field]: value }
      ) as SourceRecord;
    }),
};

/** The columns of a table that may hold the value at a path. One that no field is assigned to goes by its name. */
export function holdersOf(path: string[], { columns }: Pick<TableState, "columns">, catalog: Catalog): Holder[] {
  const data = [...catalog].flatMap(([name, stored]): Holder[] => {
    const assigned = columns.find((column) => column.name === name);
    const field = assigned?.field ?? name;
    if (!pathTouches(path, field) || (!assigned && OWN_COLUMN.test(name))) return [];
    // Any type can be searched as text.
    const type = (assigned?.isRetired ? stored : (assigned?.type ?? stored)) ?? "string";
    return [
      { column: { name, type }, field, recordsOf: (text) => [{ [field]: type === "json" ? parsed(text) : text }] },
    ];
  });
  return [...data, ...[EXTRA, META].filter(({ column }) => catalog.has(column.name))];
}
