import type { SourceRecord } from "connector/contracts";

const NO_DELETE: unknown[] = [undefined, null, false, 0, "", "false", "0"];

/** Holds whether a record is a delete, since privacy settings may exclude or hash its marker. */
export const IS_DELETE = Symbol("is delete");

export function isDelete(record: SourceRecord & { [IS_DELETE]?: boolean }, marker: string): boolean {
  return record[IS_DELETE] ?? !NO_DELETE.includes(record[marker]);
}
