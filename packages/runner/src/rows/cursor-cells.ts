import type { ColumnType, Field, TimeSpelling } from "connector/contracts";
import { isoParts, LEAST_EPOCH_MILLISECONDS, SECOND, type TimeParts, TimeReader } from "connector/time";
import { unlessPlain } from "./cells.js";
import { type CellWriter, Misfit } from "./misfit.js";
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
  usual: CellWriter,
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

  const timeCell = (write: typeof timestamp): CellWriter => {
    const cell: CellWriter = (value) => write(reader.partsOf(value));
    // A format may give a usual spelling another meaning, as yyyy-dd-MM does.
    return cursorTime.format ? cell : unlessPlain(type, cell);
  };
  if (type === "timestamp") return timeCell(timestamp);
  if (type === "local_timestamp") return timeCell((parts) => writeLocalTimestamp(parts && reader.local(parts)));
  if (type === "date") return timeCell((parts) => dayCell(parts, reader));
  return isNumeric(type) && !cursorTime.format ? epochCell(usual, reader) : undefined;
}

// A backfill finds the rows to replace by their cursor column. So a time that does not fit is rounded down, not nulled.

function dayCell(parts: TimeParts | undefined, reader: TimeReader): ReturnType<CellWriter> {
  const local = parts && reader.local(parts);
  if (!parts || !local) return writeDate(undefined);
  const isExact = isMidnight(local) || (isMidnight(parts) && parts.date === local.date);
  return isExact ? local.date : new Misfit("has a time of day", "rounded", local.date);
}

function epochCell(write: CellWriter, reader: TimeReader): CellWriter {
  return (value) => {
    const cell = write(value);
    if (typeof cell === "string" || cell.change !== "nulled") return cell;
    const time = reader.millisecondsOf(value);
    if (Number.isNaN(time)) return cell;
    const isMilliseconds = Number(String(value)) >= LEAST_EPOCH_MILLISECONDS;
    return new Misfit(cell.reason, "rounded", `${isMilliseconds ? time : Math.floor(time / SECOND)}`);
  };
}

/** Whether a column of this type can hold an epoch. */
export function isNumeric(type: ColumnType | undefined): boolean {
  return type === "integer" || type === "big_integer" || type === "number" || type === "decimal";
}
