export {
  type Dialect,
  type Driver,
  type Outcome,
  type Purpose,
  quoteIdentifier,
  type Session,
  type Statement,
} from "./dialect.js";
export { isoFromSqlTime, numberFromSql } from "./sql-values.js";
export { Warehouse } from "./warehouse.js";
