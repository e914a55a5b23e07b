import type { SourceRecord, TimeRange } from "connector/contracts";
import type { Grid } from "connector/time";
import { outOfOrder } from "../cursors/highest-value.js";

export interface RangeRules {
  field: string;
  grid: Grid;
  step: number;
  ascending: boolean;
  /** NaN if the record does not say where in a window it belongs. */
  timeOf(record: SourceRecord): number;
  /** Whether a record that lies outside its slice is delivered all the same. */
  keepsOutsider(time: number, slice: TimeRange): boolean;
  shrinkOn?(error: unknown, slice: TimeRange): boolean;
}

/** Records, and the time before which everything has now been yielded, if that is known. */
export interface Reached {
  records: SourceRecord[];
  through?: number;
}

/** Reads a range in slices, halving them when the source finds one too large. */
export async function* readRange(
  [start, end]: TimeRange,
  rules: RangeRules,
  readSlice: (slice: TimeRange) => AsyncIterable<SourceRecord[]>,
): AsyncGenerator<Reached> {
  const { grid } = rules;
  let step = rules.step;
  let from = start;
  while (from < end) {
    const slice: TimeRange = [from, Math.min(grid.shift(from, step), end)];
    let uncovered = false;
    try {
      for await (const reached of (rules.ascending ? inOrder : inAnyOrder)(readSlice(slice), slice, rules)) {
        uncovered = reached.through === undefined;
        from = reached.through ?? from;
        yield reached;
      }
    } catch (error) {
      step = Math.floor(Math.round((slice[1] - from) / grid.unit) / 2) * grid.unit;
      // Records already yielded without a checkpoint would come twice.
      if (uncovered || step < grid.smallest || grid.shift(from, step) >= slice[1] || !rules.shrinkOn?.(error, slice))
        throw error;
    }
  }
}

/** A record outside its slice is left out, since the slice that holds its time delivers it. */
function belongs(time: number, slice: TimeRange, rules: RangeRules): boolean {
  return !(time < slice[0] || time >= slice[1]) || rules.keepsOutsider(time, slice);
}

async function* inAnyOrder(
  pages: AsyncIterable<SourceRecord[]>,
  slice: TimeRange,
  rules: RangeRules,
): AsyncGenerator<Reached> {
  for await (const page of pages) {
    const records = page.filter((record) => belongs(rules.timeOf(record), slice, rules));
    if (records.length > 0) yield { records };
  }
  yield { records: [], through: slice[1] };
}

/** Sorted records allow a checkpoint on every page. Those of the latest second or day wait, as more of them may follow. */
async function* inOrder(
  pages: AsyncIterable<SourceRecord[]>,
  slice: TimeRange,
  rules: RangeRules,
): AsyncGenerator<Reached> {
  const [from, to] = slice;
  const waiting: SourceRecord[] = [];
  let through = from;
  for await (const page of pages) {
    let ready = -1;
    for (const record of page) {
      const time = rules.timeOf(record);
      if (!belongs(time, slice, rules)) continue;
      if (time < through) throw outOfOrder(rules.field, record[rules.field]);
      const unit = time < to ? rules.grid.floor(time) : through;
      if (unit > through) [through, ready] = [unit, waiting.length];
      waiting.push(record);
    }
    if (ready >= 0) yield { records: waiting.splice(0, ready), through };
  }
  yield { records: waiting, through: to };
}
