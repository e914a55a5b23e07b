import { type SourceRecord, stringifyJson } from "connector/contracts";
import { isDateOnly, isoParts, isoTime, TimeReader } from "connector/time";
import type { CursorSpelling } from "./cursor-cells.js";

const dayAt = (time: number): string => isoTime(time).slice(0, 10);

/** Writes records as an archive's spool holds them: each after the UTC day of its cursor, or else of `fallback`. */
export function archiveLines(
  { cursorField, cursorTime }: CursorSpelling,
  fallback: number,
): (records: SourceRecord[]) => string {
  const reader = new TimeReader(cursorTime ?? {});
  const otherwise = dayAt(fallback);
  const dayOf = (value: unknown): string => {
    // Only in a time cursor is a number a time.
    const parts = cursorTime ? reader.partsOf(value) : isoParts(value);
    if (!parts) return otherwise;
    return isDateOnly(value, cursorTime?.format) ? parts.date : dayAt(reader.millisecondsOf(value));
  };
  return (records) => {
    let lines = "";
    for (const record of records)
      lines += `${cursorField === undefined ? otherwise : dayOf(record[cursorField])}${stringifyJson(record)}\n`;
    return lines;
  };
}
