import type { ParsedChunk, PlainRow } from "connector/plain-lines";

/** A file's cells are text. A sheet's may also be numbers or booleans. */
export type Row = unknown[];

/** Under the header, a shortcut may leave a row unparsed. Such a row is never blank. */
export type DataRow = Row | PlainRow;

/** Parses a chunk of CSV, calling `parse` only for the lines that need it. */
export type Shortcut = (text: string, delimiter: string, parse: (text: string) => ParsedChunk) => ParsedChunk;

export const isBlank = (cell: unknown): boolean => String(cell ?? "").trim() === "";

export const isBlankRow = (row: DataRow): boolean => Array.isArray(row) && row.every(isBlank);

export const filledCells = (row: Row): Row => row.filter((cell) => !isBlank(cell));
