import type { Field } from "connector/contracts";
import type { CursorSpelling } from "./cursor-cells.js";

/** What the encoder needs to know about a stream and its table. */
export interface RowShape extends CursorSpelling {
  fields: Field[];
  /** The fields that rows are matched on. None if they are not matched, or only by record hash. */
  key: string[];
  hashesRecords: boolean;
  deleteMarker?: string;
  /** The fields that order a key's versions. */
  orderFields: string[];
  /** How many columns the table has that these rows do not write. A merge leaves their values in the row. */
  otherColumns: number;
}
