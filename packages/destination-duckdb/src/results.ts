import type { DuckDBType, DuckDBValue } from "@duckdb/node-api";
import { exactNumber, type Json, parseJson } from "connector/contracts";
import { isoFromSqlTime } from "connector/warehouse";

export async function rowConverter(): Promise<(rows: DuckDBValue[][], types: DuckDBType[]) => Json[][]> {
  const { DuckDBTimestampTZValue, DuckDBTimestampValue, DuckDBDecimalValue, JsonDuckDBValueConverter } = await import(
    "./node-api.js"
  );
  const convert = (value: DuckDBValue, type: DuckDBType): Json => {
    if (typeof value === "string") return type.alias === "JSON" ? (parseJson(value) as Json) : value;
    if (typeof value === "bigint" || value instanceof DuckDBDecimalValue) return exactNumber(String(value));
    // The driver would print these in the machine's zone.
    if (value instanceof DuckDBTimestampTZValue)
      return isoFromSqlTime(`${new DuckDBTimestampValue(value.micros)}${value.isFinite ? "Z" : ""}`);
    if (value instanceof DuckDBTimestampValue) return isoFromSqlTime(String(value));
    return JsonDuckDBValueConverter(value, type, convert as typeof JsonDuckDBValueConverter) as Json;
  };
  // `convertRows` would hand over types without their alias, which is all that marks JSON.
  return (rows, types) => rows.map((row) => row.map((value, index) => convert(value, types[index] as DuckDBType)));
}
