import type { TimeRange } from "connector/contracts";

// A set of times is a sorted list of ranges that neither touch nor overlap.

export function addRange(set: TimeRange[], [from, to]: TimeRange): TimeRange[] {
  if (from >= to) return set;
  const before = set.filter(([, end]) => end < from);
  const after = set.filter(([start]) => start > to);
  const touched = set.slice(before.length, set.length - after.length);
  return [...before, [Math.min(from, touched[0]?.[0] ?? from), Math.max(to, touched.at(-1)?.[1] ?? to)], ...after];
}

export function within(set: TimeRange[], [from, to]: TimeRange): TimeRange[] {
  return set
    .map(([start, end]): TimeRange => [Math.max(start, from), Math.min(end, to)])
    .filter(([start, end]) => start < end);
}

/** The parts of a range that the set lacks. */
export function gaps(set: TimeRange[], range: TimeRange): TimeRange[] {
  const starts = [-Infinity, ...set.map(([, end]) => end)];
  return within(
    starts.map((start, index): TimeRange => [start, set[index]?.[0] ?? Infinity]),
    range,
  );
}
