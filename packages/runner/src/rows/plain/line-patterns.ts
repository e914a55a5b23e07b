import type { Field } from "connector/contracts";

export interface PlainField extends Field {
  /** A line without it is not plain. */
  isNeeded: boolean;
}

// V8 refuses a pattern for hundreds of them.
const CELLS_PER_PATTERN = 16;

/** Sticky patterns which, each going on where the last has ended, match a whole line. */
export function linePatterns(opening: string, cells: string[], ending: string): RegExp[] {
  const sources: string[] = [];
  for (let start = 0; start < cells.length; start += CELLS_PER_PATTERN)
    sources.push(cells.slice(start, start + CELLS_PER_PATTERN).join(""));
  return sources.map(
    (source, index) =>
      new RegExp((index === 0 ? opening : "") + source + (index === sources.length - 1 ? ending : ""), "y"),
  );
}
