import type { PlainMatcher, PlainRow } from "connector/sdk";

/** A file's cells are text. A sheet's may also be numbers or booleans. */
export type Row = unknown[];

/** Under the header, a row may be left unparsed. Such a row is never blank. */
export type DataRow = Row | PlainRow;

/** Tells, from the rows so far, which of the next lines may be left unparsed. */
export type FindMatcher = (delimiter: string) => PlainMatcher | undefined;

export const isBlank = (cell: unknown): boolean => String(cell ?? "").trim() === "";

export const isBlankRow = (row: DataRow): boolean => Array.isArray(row) && row.every(isBlank);

export const filledCells = (row: Row): Row => row.filter((cell) => !isBlank(cell));
