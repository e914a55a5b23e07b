import { type Column, ConfigError, type Part } from "connector/contracts";
import { type FullDialect, quoteLiteral } from "./defaults.js";

// How a table is read for a copy. A part is a range of extraction times, which no vacuum or second run can move.

// Postgres takes a hundred arguments, and SQLite not many more.
const MOST_ARGUMENTS = 50;

function asText(dialect: FullDialect, value: string, type: Column["type"]): string {
  if (dialect.asText) return dialect.asText(value, type);
  throw new ConfigError("This destination cannot be copied from, since its dialect has no asText");
}

function within(dialect: FullDialect, { after, upTo }: Part): string {
  const order = (time: string): string => dialect.sortKey(time, "timestamp");
  const time = (text: string): string => order(dialect.cast(`'${text.replaceAll("'", "")}'`, "timestamp"));
  const extracted = order("_extracted_at");
  const early = upTo === undefined ? "TRUE" : `${extracted} <= ${time(upTo)}`;
  return after === undefined ? `(_extracted_at IS NULL OR ${early})` : `${extracted} > ${time(after)} AND ${early}`;
}

/** The extraction time of every nth row. */
export function boundsQuery(dialect: FullDialect, table: string, rows: number, after?: string): string {
  const numbered =
    `SELECT _extracted_at, ROW_NUMBER() OVER (ORDER BY _extracted_at) AS _work_rank FROM ${dialect.table(table)} ` +
    `WHERE _extracted_at IS NOT NULL AND ${within(dialect, { after })}`;
  const bound = asText(dialect, "_extracted_at", "timestamp");
  return `SELECT ${bound} FROM (${numbered}) n WHERE _work_rank % ${rows} = 0 GROUP BY _extracted_at ORDER BY MIN(_work_rank)`;
}

/** One text for each row, so that the driver need not convert its values one by one. */
export function partQuery(
  dialect: FullDialect,
  table: string,
  request: Part & { columns: Column[]; quote: string },
): string {
  const [quote, doubled] = [quoteLiteral(request.quote), quoteLiteral(request.quote.repeat(2))];
  const cell = ({ name, type }: Column): string => {
    const value = dialect.identifier(name);
    if (type === "boolean") return `CASE WHEN ${value} THEN 'true' WHEN NOT ${value} THEN 'false' END`;
    const text = type === "string" ? value : asText(dialect, value, type);
    return type === "string" || type === "json"
      ? `${quote} || REPLACE(${text}, ${quote}, ${doubled}) || ${quote}`
      : text;
  };
  const cells = request.columns.flatMap((column) => ["','", `COALESCE(${cell(column)}, '')`]).slice(1);
  return `SELECT ${concatenated(cells)} FROM ${dialect.table(table)} WHERE ${within(dialect, request)}`;
}

function concatenated(texts: string[]): string {
  if (texts.length <= MOST_ARGUMENTS) return `CONCAT(${texts.join(", ")})`;
  const half = Math.ceil(texts.length / 2);
  return `CONCAT(${concatenated(texts.slice(0, half))}, ${concatenated(texts.slice(half))})`;
}

/**
 * For a dialect's `asText`: an instant as ISO text, given how to spell its reading in UTC. Within a day of the years
 * 1 and 9999 it gets an offset, since its reading in UTC may lie outside them.
 */
export function instantAsText(value: string, inUtc: (instant: string) => string): string {
  const shifted = (sign: string): string => `${inUtc(`(${value} ${sign} INTERVAL '899 minutes')`)} || '${sign}14:59'`;
  return (
    `CASE WHEN ${value} < '0001-01-02T00:00:00Z' THEN ${shifted("+")} ` +
    `WHEN ${value} > '9999-12-31T00:00:00Z' THEN ${shifted("-")} ELSE ${inUtc(value)} || 'Z' END`
  );
}
