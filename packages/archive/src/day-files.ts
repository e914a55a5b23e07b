import { createReadStream } from "node:fs";
import { appendFile } from "node:fs/promises";
import { promisify } from "node:util";
import { constants, gzip } from "node:zlib";

const DAY_LENGTH = "2026-01-31".length;
const CHUNK = 8 * 2 ** 20;
const NEWLINE = 10;

export interface DayFile {
  file: string;
  records: number;
}

/** Sorts a spool, whose every line is a day followed by a record, into one gzip file for each day, beside it. */
export async function splitByDay(spool: string): Promise<Map<string, DayFile>> {
  const days = new Map<string, DayFile>();
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of createReadStream(spool, { highWaterMark: CHUNK })) {
    const bytes = Buffer.concat([rest, chunk]);
    const lines = new Map<string, Buffer[]>();
    let start = 0;
    for (let end = bytes.indexOf(NEWLINE); end >= 0; start = end + 1, end = bytes.indexOf(NEWLINE, start)) {
      const day = bytes.toString("latin1", start, start + DAY_LENGTH);
      if (!lines.has(day)) lines.set(day, []);
      lines.get(day)?.push(bytes.subarray(start + DAY_LENGTH, end + 1));
    }
    rest = bytes.subarray(start);
    for (const [day, records] of lines) {
      const entry = days.get(day) ?? { file: `${spool}.${day}.gz`, records: 0 };
      // Concatenated gzip members are a valid gzip file, so no file has to stay open.
      await appendFile(entry.file, await promisify(gzip)(Buffer.concat(records), { level: constants.Z_BEST_SPEED }), {
        mode: 0o600,
      });
      days.set(day, { ...entry, records: entry.records + records.length });
    }
  }
  return days;
}
