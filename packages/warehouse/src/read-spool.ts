import { readFileSync } from "node:fs";
import { type SpoolFile, spoolRows } from "connector/contracts";

/** A file's rows, for a database that has no bulk loader. The file is read whole: `traits.closeFileAfter` bounds it. */
export function readSpool({ path, quote }: SpoolFile): Generator<(string | null)[]> {
  return spoolRows(readFileSync(path, "utf8"), quote);
}
