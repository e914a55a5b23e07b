import type { Column, ColumnType } from "connector/contracts";
import type { TableSql } from "./table-sql.js";

/** A table that must exist with these columns, and the statements that make it so. */
export interface NeededTable {
  name: string;
  columns: Column[];
  statements: string[];
}

export function neededTables(sql: TableSql, tempTable?: string): NeededTable[] {
  const { dialect, target } = sql;
  const need = (name: string, columns: Column[], create: string): NeededTable => {
    const table = dialect.table(name);
    const existing = target.tables.get(name);
    const missing = columns.filter((column) => !existing?.has(column.name));
    const statements = existing
      ? missing.map((column) => dialect.addColumn(table, sql.definitions([column])))
      : [`${create} IF NOT EXISTS ${table} (${sql.definitions(columns)})`];
    return { name, columns: missing, statements };
  };
  const stage = (): NeededTable => {
    // A table that was dropped and loaded anew may give an old name a new type, which COPY would coerce silently.
    const existing = target.tables.get(sql.stageName);
    const isStale = sql.stageColumns.some(
      ({ name, type }) =>
        existing?.has(name) && dialect.types[existing.get(name) as ColumnType] !== dialect.types[type],
    );
    if (!isStale) return need(sql.stageName, sql.stageColumns, dialect.createWorkTable);
    const create = `${dialect.createWorkTable} IF NOT EXISTS ${sql.stage} (${sql.definitions(sql.stageColumns)})`;
    return {
      name: sql.stageName,
      columns: sql.stageColumns,
      statements: [`DROP TABLE IF EXISTS ${sql.stage}`, create],
    };
  };
  return [
    need(target.name, sql.columns, "CREATE TABLE"),
    ...(tempTable ? [need(tempTable, sql.columns, dialect.createWorkTable)] : []),
    ...(dialect.staging === "permanent" ? [stage()] : []),
  ].filter(({ statements }) => statements.length > 0);
}
