import type { Column, Match, Step } from "connector/contracts";
import type { FullDialect } from "./defaults.js";
import type { Statement } from "./driver.js";
import { type Bind, bound, type CommitStatement } from "./state-table.js";
import type { TableSql } from "./table-sql.js";

// Values are always bound, since servers keep the text of statements.

const VALUES_AT_ONCE = 1000;

const holdsText = ({ type }: Column): boolean => type === "string" || type === "json";

const textOf = (dialect: FullDialect, { name }: Column): string => `CAST(${dialect.identifier(name)} AS VARCHAR)`;

function condition(dialect: FullDialect, { column, texts }: Match, bind: Bind): string {
  return holdsText(column)
    ? `${textOf(dialect, column)} IN (${texts.map(bind).join(", ")})`
    : `${dialect.identifier(column.name)} IN (${texts.map((text) => dialect.cast(bind(text), column.type)).join(", ")})`;
}

function inPortions(matches: Match[]): Match[] {
  return matches.flatMap(({ column, texts }) =>
    Array.from({ length: Math.ceil(texts.length / VALUES_AT_ONCE) }, (_, index) => ({
      column,
      texts: texts.slice(index * VALUES_AT_ONCE, (index + 1) * VALUES_AT_ONCE),
    })),
  );
}

/** Finds JSON that escapes even letters and digits. */
const ESCAPES_ANYTHING = "%u00%";

/** Any other character may well be escaped, so the pattern has only letters and digits. */
const patternOf = (text: string): string =>
  `%${
    text
      .toLowerCase()
      .match(/[a-z\d]+/g)
      ?.join("%") ?? ""
  }%`;

export function searchQuery(dialect: FullDialect, table: string, sought: Match, limit?: number): Statement {
  const text = textOf(dialect, sought.column);
  return bound(dialect, (bind) => {
    const where = holdsText(sought.column)
      ? [...sought.texts.map(patternOf), ESCAPES_ANYTHING]
          .map((pattern) => `LOWER(${text}) LIKE ${bind(pattern)}`)
          .join(" OR ")
      : condition(dialect, sought, bind);
    return `SELECT ${text}, COUNT(*) FROM ${dialect.table(table)} WHERE ${where} GROUP BY ${text}${limit ? ` LIMIT ${limit}` : ""}`;
  });
}

function matchingKeys(sql: TableSql, key: string[], match: Match, bind: Bind): string {
  const where = condition(sql.dialect, match, bind);
  if (sql.layout.write !== "historical") return `SELECT DISTINCT ${sql.list(key)} FROM ${sql.live} WHERE ${where}`;
  const rank = `ROW_NUMBER() OVER (PARTITION BY ${sql.list(sql.identity)} ORDER BY _valid_to DESC NULLS FIRST) AS _work_rank`;
  const versions = `SELECT ${sql.list([...new Set([...sql.identity, match.column.name])])}, ${rank} FROM ${sql.live}`;
  return `SELECT ${sql.list(key)} FROM (${versions}) v WHERE _work_rank = 1 AND ${where}`;
}

export function matchingKeysQueries(sql: TableSql, matches: Match[]): Statement[] {
  const key = sql.layout.key.map(({ name }) => name);
  return inPortions(matches).map((match) => bound(sql.dialect, (bind) => matchingKeys(sql, key, match, bind)));
}

export function eraseStatements(sql: TableSql, { matches }: Extract<Step, { kind: "erase" }>): CommitStatement[] {
  const { dialect, target } = sql;
  const counted = (table: string, build: (bind: Bind) => string): CommitStatement => ({
    ...bound(dialect, build),
    tells: table === target.name ? { table, what: "removed" } : undefined,
  });
  const ofVersions = sql.layout.write === "historical" ? inPortions(matches.get(target.name) ?? []) : [];
  return [
    ...ofVersions.map((match) =>
      counted(target.name, (bind) =>
        dialect.deleteUsing(
          sql.live,
          `(${matchingKeys(sql, sql.identity, match, bind)}) k`,
          sql.sameIdentity("t", "k"),
        ),
      ),
    ),
    ...[...matches].flatMap(([table, found]) =>
      inPortions(found).map((match) =>
        counted(table, (bind) => `DELETE FROM ${dialect.table(table)} WHERE ${condition(dialect, match, bind)}`),
      ),
    ),
  ];
}
