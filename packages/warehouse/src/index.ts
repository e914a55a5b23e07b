// All that a destination needs. See docs/destinations.md.
export {
  type Column,
  type ColumnType,
  ConfigError,
  ConnectorError,
  type DestinationContext,
  type Json,
  parseJson,
  type QueryResult,
  type SpoolFile,
  secret,
} from "connector/contracts";
export { quoteIdentifier, quoteLiteral } from "./defaults.js";
export { defineDestination } from "./define-destination.js";
export type { Dialect } from "./dialect.js";
export type { Driver, Purpose, Session, Statement, StatementResult } from "./driver.js";
export { instantAsText } from "./parts.js";
export { readSpool } from "./read-spool.js";
export { isoFromSqlTime, numberFromSql } from "./sql-values.js";
export { Warehouse } from "./warehouse.js";
