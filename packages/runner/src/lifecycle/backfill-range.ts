import { type ColumnType, ConfigError, type RangeBounds, type TimeRange } from "connector/contracts";
import { ceiling, gridOf, isDateFormat, isoTime, LEAST_EPOCH_MILLISECONDS, SECOND, WallClock } from "connector/time";
import { isNumeric } from "../rows/cursor-cells.js";
import type { StreamPlan } from "../stream-plan.js";

type CursorPlan = Pick<StreamPlan, "stream" | "fields" | "cursorField" | "cursorTime" | "cursorIsDate" | "windowRules">;

function columnType({ fields, cursorField }: CursorPlan): ColumnType | undefined {
  return fields.find(({ name }) => name === cursorField)?.type;
}

function holdsDays(plan: CursorPlan): boolean {
  const format = plan.cursorTime?.format;
  return plan.cursorIsDate || columnType(plan) === "date" || (format !== undefined && isDateFormat(format));
}

/**
 * The part of the range that a backfill reads of one stream and, with `remove`, replaces. It may be empty.
 * It never begins before the stream's start, nor ends in a day that a daily cursor will not read yet.
 */
export function backfillRange(plan: CursorPlan, [from, to]: TimeRange, remove: boolean, now: number): TimeRange {
  const rules = plan.windowRules;
  if (!rules) return [from, to];
  // Rows that have only a date cannot be told apart within their day, so whole days are replaced.
  const isByDay = remove && holdsDays(plan);
  const edges = gridOf({ ...rules, unit: isByDay ? "day" : "second" });
  const latest = (isByDay ? edges : gridOf(rules)).floor(now);
  return [Math.max(edges.floor(from), ceiling(edges, rules.start)), Math.min(ceiling(edges, to), latest)];
}

/** The values of the cursor's column that lie in the range. Undefined if they cannot be told from the others. */
function cursorBounds(plan: CursorPlan, [from, to]: TimeRange): RangeBounds | undefined {
  const type = columnType(plan);
  if (type === "timestamp") return [[isoTime(from), isoTime(to)]];
  // A cursor that declares no rules may mean anything by a number or a local time.
  if (!plan.windowRules) return undefined;
  if (isNumeric(type)) return plan.cursorTime?.format ? undefined : epochBounds(from, to);
  const clock = new WallClock(plan.windowRules.zone);
  const local = (time: number): string => isoTime(clock.readingAt(time)).slice(0, -1);
  if (type === "local_timestamp") return [[local(from), local(to)]];
  return type === "date" ? [[local(from).slice(0, 10), local(to).slice(0, 10)]] : undefined;
}

/** Why a range without bounds cannot be replaced, and the remedy. */
function lackOfBounds(plan: CursorPlan): string {
  const { cursorField } = plan;
  if (cursorField === undefined)
    return "its cursor is in no column, so the range's rows cannot be told from the others. Leave out --remove";
  return (
    `the range's rows cannot be told from the others by the ${columnType(plan)} column ${cursorField}. ` +
    `Leave out --remove, or set column_types: { ${cursorField}: timestamp } and run \`connector refresh --remove\``
  );
}

/** Refuses a range without bounds. A column may also change its type once a backfill has begun. */
export function requiredBounds(plan: CursorPlan, range: TimeRange): RangeBounds {
  const bounds = cursorBounds(plan, range);
  if (!bounds) throw new ConfigError(`${plan.stream}: ${lackOfBounds(plan)}`);
  return bounds;
}

/** One column may mix seconds and milliseconds, so there is a range for each. */
function epochBounds(from: number, to: number): RangeBounds {
  const milliseconds = (time: number): string => `${Math.max(time, LEAST_EPOCH_MILLISECONDS)}`;
  return [
    [`${from / SECOND}`, `${to / SECOND}`],
    [milliseconds(from), milliseconds(to)],
  ];
}
