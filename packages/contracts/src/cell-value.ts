import type { ColumnType } from "./fields.js";
import { exactNumber } from "./json.js";

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

/** CSV has only text, so a column's type says what a cell is. One that does not fit stays text, to be flagged. */
export function cellValue(cell: string, type: ColumnType = "string"): unknown {
  if (type === "string") return cell;
  if (cell === "") return null;
  if (type === "boolean") return /^(true|false)$/i.test(cell) ? cell.toLowerCase() === "true" : cell;
  return NUMBER.test(cell) ? exactNumber(cell) : cell;
}
