import { ExactNumber, printable, stringifyJson } from "connector/contracts";

const isNumber = (value: unknown): boolean => typeof value === "number" || value instanceof ExactNumber;

/** Aligned lines, with numbers to the right. */
export function table(header: string[], rows: unknown[][], blank = "-"): string[] {
  const show = (value: unknown): string =>
    printable(typeof value === "string" ? value : value === null || value === undefined ? blank : stringifyJson(value));
  const texts = [header, ...rows].map((row) => row.map(show));
  const columns = header.map((_, index) => ({
    width: texts.reduce((widest, row) => Math.max(widest, row[index]?.length ?? 0), 0),
    pad: rows.some((row) => isNumber(row[index])) ? ("padStart" as const) : ("padEnd" as const),
  }));
  return texts.map((row) =>
    columns
      .map(({ width, pad }, index) => (row[index] ?? "")[pad](width))
      .join("  ")
      .trimEnd(),
  );
}

export const indented = (lines: string[], depth = 1): string[] => lines.map((line) => "  ".repeat(depth) + line);
