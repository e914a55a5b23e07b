import type { SpoolFile } from "connector/contracts";
import type { Session } from "./driver.js";
import { areAmong, copyStatements, createStage, runCounted, type StagedAhead } from "./staging.js";
import type { TableSql } from "./table-sql.js";

// Shared by every `Warehouse`, since the runs of one process share their connection to DuckDB.
const byConnection = new WeakMap<object, StagedAhead>();

export function stagedAhead({ connection }: Session): StagedAhead {
  const staged = (connection && byConnection.get(connection)) ?? new Map();
  if (connection) byConnection.set(connection, staged);
  return staged;
}

/** Names a load by its first file, which stays the same while more are added. */
export const loadName = ([first]: SpoolFile[]): string => first?.path ?? "";

/** Copies the last of a load's files into its temporary staging table, outside any commit. */
export async function stageLast(session: Session, sql: TableSql, files: SpoolFile[]): Promise<void> {
  const ahead = stagedAhead(session);
  const present = ahead.get(sql.stageName);
  const isAnotherLoads = present && !areAmong(present, files);
  if (!session.connection || isAnotherLoads) return;
  if (!present) await session.run({ sql: createStage(sql) });
  const last = files.slice(-1);
  for (const statement of copyStatements(sql, last)) await runCounted(session, statement);
  ahead.set(sql.stageName, [...(present ?? []), ...last.map(({ path }) => path)]);
}
