import type { SourceRecord } from "connector/contracts";

const NO_DELETE: unknown[] = [undefined, null, false, 0, "", "false", "0"];

/** Where a record carries what its marker said, when the marker itself may have been excluded or hashed. */
export const IS_DELETE = Symbol("is delete");

export function isDelete(record: SourceRecord & { [IS_DELETE]?: boolean }, marker: string): boolean {
  return record[IS_DELETE] ?? !NO_DELETE.includes(record[marker]);
}
