import type { ColumnType, StoredValue } from "connector/contracts";

// What a page leaves for one row, less a header with a null bit for each of 1,600 columns, and our own columns.
const ROOM = 8160 - 224 - 256;
/** A value that is any larger, even when compressed, moves out of the row and leaves a pointer. */
const LARGEST_INLINE = 24;
const POINTER = 18;
const WIDEST_ALIGNMENT = 8;

/** The most bytes that a value takes in a row, and the most padding that may come before it. */
type Footprint = readonly [bytes: number, padding: number];

const COMPRESSED: Footprint = [LARGEST_INLINE, 3];
const EIGHT_BYTES: Footprint = [8, 7];

const FOOTPRINTS: Record<ColumnType, (text?: string) => Footprint> = {
  boolean: () => [1, 0],
  date: () => [4, 3],
  integer: () => EIGHT_BYTES,
  number: () => EIGHT_BYTES,
  timestamp: () => EIGHT_BYTES,
  local_timestamp: () => EIGHT_BYTES,
  big_integer: numericFootprint,
  decimal: numericFootprint,
  string: textFootprint,
  json: () => COMPRESSED,
};

/** Never counts too many, in whatever order the table has its columns. */
export function valuesThatFit(values: StoredValue[], otherColumns: number): number {
  // Hundreds of columns that are no longer loaded are unlikely all to be full, and must not crowd out the rest.
  const room = ROOM - Math.min(otherColumns * LARGEST_INLINE, ROOM / 2);
  // Two bounds, of which either may be the closer: each value padded before, or each padded after.
  let [paddedBefore, paddedAfter, count] = [0, 0, 0];
  for (const { type, text } of values) {
    const [bytes, padding] = FOOTPRINTS[type](text);
    paddedBefore += padding + bytes;
    paddedAfter += Math.ceil(bytes / WIDEST_ALIGNMENT) * WIDEST_ALIGNMENT;
    if (Math.min(paddedBefore, paddedAfter) > room) break;
    count++;
  }
  return count;
}

/** A header, and two bytes for each four digits on either side of the point. */
function numericFootprint(text?: string): Footprint {
  if (text === undefined) return COMPRESSED;
  const groups = text.split(".").reduce((sum, digits) => sum + Math.ceil(digits.length / 4), 0);
  return [Math.min(3 + 2 * groups, LARGEST_INLINE), 0];
}

function textFootprint(text?: string): Footprint {
  if (text === undefined) return COMPRESSED;
  if (text.length >= LARGEST_INLINE) return isVaried(text) ? [POINTER, 0] : COMPRESSED;
  // No encoding takes more than four bytes for a character.
  let bytes = 1;
  for (let at = 0; at < text.length; at++) bytes += text.charCodeAt(at) < 0x80 ? 1 : 4;
  return bytes <= LARGEST_INLINE ? [bytes, 0] : COMPRESSED;
}

// Compressed text that stays in the row has 16 bytes, which can spell no more different runs of three characters.
const MOST_INLINE_RUNS = 20;
const SAMPLE_LENGTH = 100;

function isVaried(text: string): boolean {
  const runs = new Set<string>();
  for (let end = 3; end <= Math.min(text.length, SAMPLE_LENGTH) && runs.size <= MOST_INLINE_RUNS; end++)
    runs.add(text.slice(end - 3, end));
  return runs.size > MOST_INLINE_RUNS;
}
