import { type ColumnType, cellValue, type DestinationTraits, ExactNumber } from "connector/contracts";
import { plainValue } from "connector/plain-lines";
import { type CellWriter, Misfit } from "./misfit.js";
import { bigIntegerCell, decimalCell, doubleCell, integerCell } from "./number-cells.js";
import { textCells } from "./text-cells.js";
import { dateCell, localTimestampCell, timestampCell } from "./time-cells.js";

const NOT_A_BOOLEAN = new Misfit("not true or false");

const booleanCell: CellWriter = (value) => {
  if (typeof value === "boolean") return value ? "true" : "false";
  const text = typeof value === "object" ? "" : String(value);
  const typed = text === "1" || text === "0" ? text === "1" : cellValue(text, "boolean");
  return typeof typed === "boolean" ? `${typed}` : NOT_A_BOOLEAN;
};

/** Skips `write` for a value that is already spelt as its column needs. */
export function unlessPlain(type: ColumnType, write: CellWriter): CellWriter {
  const plain = plainValue(type);
  return (value) => {
    const text = value instanceof ExactNumber ? value.text : value;
    return typeof text === "string" && plain.test(text) ? text : write(value);
  };
}

/** Values are typed here and not in SQL, so that every destination takes and refuses the same ones. */
export function cellWriters(traits: DestinationTraits): Record<ColumnType, CellWriter> {
  const decimal = unlessPlain("decimal", decimalCell);
  return {
    ...textCells(traits),
    integer: unlessPlain("integer", integerCell),
    big_integer: unlessPlain("big_integer", bigIntegerCell),
    number: unlessPlain("number", doubleCell),
    decimal: (value) => decimal(typeof value === "number" ? `${value}` : value),
    boolean: booleanCell,
    date: unlessPlain("date", dateCell),
    timestamp: unlessPlain("timestamp", timestampCell),
    local_timestamp: unlessPlain("local_timestamp", localTimestampCell),
  };
}
