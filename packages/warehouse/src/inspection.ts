import { type Json, STATE_TABLE, type StoredTable, workPrefix } from "connector/contracts";
import type { FullDialect } from "./defaults.js";
import type { Session, Statement } from "./driver.js";
import { bound, hasRows, STATE_COLUMNS, stateRowOf } from "./state-table.js";

export interface Inspection {
  tables: Map<string, StoredTable>;
  hasStateTable: boolean;
}

/** The tables that the query reads beside the catalog. It fails if one of them is missing. */
export interface Existing {
  stateTable: boolean;
  tables: string[];
}

const PREFIX_LENGTH = workPrefix("").length;

/** The tables' state, whether they have rows, the columns of those tables and of all of ours, and the time. */
export async function inspectTables(
  session: Session,
  dialect: FullDialect,
  tables: string[],
  existing: Existing,
): Promise<Inspection> {
  const askedAt = Date.now();
  const { rows } = await session.run(inspectQuery(dialect, tables, existing));
  return readInspection(dialect, tables, rows, [askedAt, Date.now()]);
}

function inspectQuery(dialect: FullDialect, tables: string[], existing: Existing): Statement {
  const select = (kind: string, ...values: string[]): string => {
    const padded = Array.from({ length: 1 + STATE_COLUMNS.length }, (_, index) => values[index] ?? "NULL");
    return `SELECT '${kind}', ${padded.map((value) => `CAST(${value} AS VARCHAR)`).join(", ")}`;
  };
  return bound(dialect, (bind) => {
    const names = (): string => tables.map((table) => bind(table.toLowerCase())).join(", ");
    const details = ["column_name", "data_type", "numeric_precision", "numeric_scale", "is_required", "is_referenced"];
    const parts = [
      `${select("column", "table_name", ...details)} FROM (${dialect.catalog}) c ` +
        `WHERE LOWER(table_name) IN (${names()}) OR LOWER(table_name) LIKE '_connector_%'`,
    ];
    if (existing.stateTable)
      parts.push(
        `${select("state", "table_name", ...STATE_COLUMNS)} FROM ${dialect.table(STATE_TABLE)} WHERE table_name IN (${names()})`,
      );
    // One value for all the tables, since a database limits how many parts a union may have.
    const marks = tables.map((table) =>
      existing.tables.includes(table) ? `CASE WHEN ${hasRows(dialect, table)} THEN 'y' ELSE 'n' END` : "'n'",
    );
    parts.push(select("facts", joined(marks), dialect.clock ?? "NULL"));
    return parts.join(" UNION ALL ");
  });
}

/** Concatenates by halves, since a database also limits how deep an expression may be. */
function joined(texts: string[]): string {
  const half = Math.ceil(texts.length / 2);
  return texts.length === 1 ? `${texts[0]}` : `(${joined(texts.slice(0, half))} || ${joined(texts.slice(half))})`;
}

function readInspection(
  dialect: FullDialect,
  tables: string[],
  rows: Json[][],
  [askedAt, answeredAt]: [number, number],
): Inspection {
  const [, marks, clock] = rows.find(([kind]) => kind === "facts") as [string, string, string | null];
  const theirs = clock === null ? askedAt : Number(clock);
  const clockLead = Math.max(0, askedAt - theirs) + Math.min(0, answeredAt - theirs);
  const stored = new Map<string, StoredTable>(
    tables.map((table, index) => [
      table,
      { tables: new Map(), hasRows: marks[index] === "y", required: [], referenced: [], clockLead },
    ]),
  );
  const byPrefix = new Map([...stored].map(([table, entry]) => [workPrefix(table), entry]));
  let hasStateTable = false;
  for (const [kind, tableName = "", ...details] of rows as string[][]) {
    if (kind === "state") {
      const entry = stored.get(tableName);
      if (entry) entry.state = stateRowOf(details);
    }
    if (kind !== "column") continue;
    const [catalogName = "", dataType = "", precision, scale, isRequired, isReferenced] = details;
    const table = dialect.nameOf(tableName) ?? "";
    hasStateTable ||= table === STATE_TABLE;
    const entry = stored.get(table) ?? byPrefix.get(table.slice(0, PREFIX_LENGTH));
    if (!entry) continue;
    const catalog = entry.tables.get(table) ?? new Map();
    const column = dialect.nameOf(catalogName);
    if (column !== undefined) catalog.set(column, dialect.typeOf(dataType, Number(precision), Number(scale)));
    entry.tables.set(table, catalog);
    if (!stored.has(table)) continue;
    if (isRequired === "true") entry.required.push(column ?? catalogName);
    if (isReferenced === "true") entry.referenced.push(column ?? catalogName);
  }
  return { tables: stored, hasStateTable };
}
