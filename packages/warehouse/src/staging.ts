import { ConnectorError, type SpoolFile } from "connector/contracts";
import type { Session, Statement, StatementResult } from "./driver.js";
import { type LoadStep, mergeStatements } from "./merge.js";
import type { Stamp, TableSql } from "./table-sql.js";
import { versionStatements } from "./versions.js";
import { forgetDeletedStatements } from "./waiting.js";

/** For each staging table that a connection has outside a commit, the paths of the files in it. */
export type StagedAhead = Map<string, string[]>;

export const areAmong = (paths: string[], files: SpoolFile[]): boolean =>
  paths.every((path) => files.some((file) => file.path === path));

export const createStage = (sql: TableSql): string => sql.emptyTemporaryTable(sql.stage, sql.stageColumns);

export function copyStatements(sql: TableSql, all: SpoolFile[]): Statement[] {
  const { dialect, stage, target } = sql;
  const statements: Statement[] = [];
  for (let start = 0; start < all.length; start += dialect.filesPerCopy) {
    const files = all.slice(start, start + dialect.filesPerCopy) as [SpoolFile];
    statements.push({ sql: dialect.copy(stage, sql.stageColumns, files, target.name), files });
  }
  return statements;
}

/** Fails unless all the rows of its files arrived. */
export async function runCounted(session: Session, statement: Statement): Promise<StatementResult> {
  const outcome = await session.run(statement);
  const { affected } = outcome;
  const sent = statement.files?.reduce((sum, { rows }) => sum + rows, 0);
  if (sent !== undefined && affected !== sent)
    throw new ConnectorError("transient", `${sent} rows were sent but ${affected} arrived, so none was committed`);
  return outcome;
}

/** Leaves exactly these files in the staging table, which already holds those that are `present`, if it exists. */
function fillStatements(sql: TableSql, files: SpoolFile[], present: string[] | undefined): (Statement | string)[] {
  if (sql.dialect.staging === "permanent") return copyStatements(sql, files);
  if (!present) return [createStage(sql), ...copyStatements(sql, files)];
  if (!areAmong(present, files)) return [sql.dropTemporaryTable(sql.stage), ...fillStatements(sql, files, undefined)];
  const missing = files.filter(({ path }) => !present.includes(path));
  return copyStatements(sql, missing);
}

/** Fills the staging table, writes its rows into `into`, and leaves it empty, so no other session ever sees them. */
export function loadStatements(
  sql: TableSql,
  step: LoadStep,
  stamp: Stamp,
  ahead: StagedAhead,
): (Statement | string)[] {
  const { dialect, stage, layout } = sql;
  const { into, load } = step;
  const writes = {
    append: () => [sql.insert(dialect.table(into), sql.stagedValues(stamp), `${sql.staged} s`)],
    merge: () => mergeStatements(sql, step, stamp),
    historical: () => versionStatements(sql, step, stamp),
  };
  const written = layout.isVerbatim
    ? [sql.insert(dialect.table(into), sql.copiedValues("s"), `${sql.staged} s`)]
    : [...(dialect.analyze && layout.write !== "append" ? [dialect.analyze(stage)] : []), ...writes[layout.write]()];
  return [
    ...fillStatements(sql, load.files, ahead.get(sql.stageName)),
    ...written,
    ...forgetDeletedStatements(sql, step),
    dialect.staging === "per-commit" ? sql.dropTemporaryTable(stage) : `DELETE FROM ${stage}`,
  ];
}
