import { type Json, parseJson, type QueryResult } from "connector/contracts";
import { isoFromSqlTime, numberFromSql } from "connector/warehouse";
import type { Column } from "snowflake-sdk";
import { nameOf } from "./names.js";

/** The driver would round these, and evaluate a VARIANT that is not JSON as JavaScript. */
export const FETCHED_AS_TEXT = ["Number", "JSON", "Buffer"] as const;

type PreciseDate = Date & { getNanoSeconds(): number };

export function toResult(columns: Column[], rows: unknown[][]): QueryResult {
  return {
    columns: columns.map((column) => nameOf(column.getName()) ?? column.getName()),
    rows: rows.map((row) => columns.map((column, index) => toJson(row[index], column))),
  };
}

/** The rows that a DML statement or a COPY reports. */
export function affectedRows({ columns, rows }: QueryResult): number {
  const counts = rows.flatMap((row) =>
    row.filter((_, index) => /^(number of rows|rows_loaded)/.test(`${columns[index]}`)),
  );
  return counts.reduce((sum: number, count) => sum + Number(count), 0);
}

function toJson(value: unknown, column: Column): Json {
  if (value === null || value === undefined) return null;
  if (column.isNumber()) return numberFromSql(value as string);
  if (column.isVariant()) return parseVariant(value as string);
  if (!(value instanceof Date)) return value as Json;
  if (column.isDate()) return value.toISOString().replace(/T.*/, "");
  const fraction = `${(value as PreciseDate).getNanoSeconds()}`.padStart(9, "0");
  return isoFromSqlTime(value.toISOString().replace(/\d+Z$/, `${fraction}${column.isTimestampNtz() ? "" : "Z"}`));
}

function parseVariant(text: string): Json {
  try {
    return parseJson(text) as Json;
  } catch {
    // A VARIANT can also hold XML, NaN and `undefined`.
    return text;
  }
}
