import type { Field } from "connector/contracts";

export interface PlainField extends Field {
  /** A line without it is not plain. */
  isRequired: boolean;
  /** One of `GUARDS`. */
  guard: string;
}

export interface LineLimits {
  /** In UTF-16 units. A longer line might hold a value that is too large to store. */
  longestLine: number;
  /** Characters that the destination cannot store. */
  missingCharacters?: RegExp;
}

// V8 cannot compile one pattern for hundreds of cells.
const CELLS_PER_PATTERN = 16;

/** Sticky patterns that match a whole line between them. Each starts where the one before it ended. */
export function linePatterns(opening: string, cells: string[], ending: string): RegExp[] {
  const sources: string[] = [];
  for (let start = 0; start < cells.length; start += CELLS_PER_PATTERN)
    sources.push(cells.slice(start, start + CELLS_PER_PATTERN).join(""));
  return sources.map(
    (source, index) =>
      new RegExp((index === 0 ? opening : "") + source + (index === sources.length - 1 ? ending : ""), "y"),
  );
}
