import type { Field, TimeSpelling } from "connector/contracts";
import { isoParts, type TimeParts, TimeReader } from "connector/time";
import { unlessPlain } from "./cells.js";
import type { CellWriter } from "./misfit.js";
import { isMidnight, writeDate, writeLocalTimestamp, writeTimestamp } from "./time-cells.js";

/** The field of a stream's cursor and, if that holds times, how they are written. */
export interface CursorSpelling {
  cursorField?: string;
  cursorTime?: TimeSpelling;
}

/** The writer of a column whose times must be read as the stream's cursor reads them. Undefined for any other. */
export function cursorTimeCell(
  { name, type }: Field,
  { cursorField, cursorTime }: CursorSpelling,
): CellWriter | undefined {
  if (!cursorTime) return undefined;
  const reader = new TimeReader(cursorTime);
  const timestamp = (parts: TimeParts | undefined): ReturnType<CellWriter> =>
    writeTimestamp(parts && reader.withOffset(parts));
  // The zone holds for all of the API's times, and the format only for the cursor's field.
  if (name !== cursorField)
    return type === "timestamp" && cursorTime.zone
      ? unlessPlain(type, (value) => timestamp(isoParts(value)))
      : undefined;

  const writers: Partial<Record<Field["type"], typeof timestamp>> = {
    timestamp,
    local_timestamp: (parts) => writeLocalTimestamp(parts && reader.local(parts)),
    date: (parts) => writeDate(parts && (isMidnight(parts) ? parts : reader.local(parts))),
  };
  const write = writers[type];
  if (!write) return undefined;
  const cell: CellWriter = (value) => write(reader.partsOf(value));
  // A format may give a usual spelling another meaning, as yyyy-dd-MM does.
  return cursorTime.format ? cell : unlessPlain(type, cell);
}
