// Imported on first use, since it is slow to load.
import accessors from "@duckdb/node-api/lib/vectors/dataAccessors.js";

export {
  DuckDBDecimalValue,
  DuckDBInstance,
  DuckDBTimestampTZValue,
  DuckDBTimestampValue,
  JsonDuckDBValueConverter,
  StatementType,
} from "@duckdb/node-api";

// The driver's own decoder drops a U+FEFF from the start of a value.
Object.assign(accessors, { textDecoder: new TextDecoder("utf-8", { ignoreBOM: true }) });
