import { count, counted, type Json, type KeyList, type Preview, type Row, stringifyJson } from "connector/contracts";
import type { StreamDiff } from "connector/runner";
import { indented, table } from "./table.js";

const COLUMNS_SHOWN = 6;
const LONGEST_VALUE = 40;

export function diffLines(result: StreamDiff): string[] {
  if ("skipped" in result) return [`${result.stream}: skipped, as ${result.skipped}`];
  if ("command" in result) return previewLines(result);
  const { stream, generation, finishedAt, returned, missing, forgotten, found } = result;
  const list = (title: string, { count: total, keys }: KeyList): string[] => [
    `  ${title}: ${count(total)}`,
    ...(keys[0] ? indented(table(Object.keys(keys[0]), keys.map(Object.values)), 2) : []),
    ...(total > keys.length ? [`    and ${count(total - keys.length)} more`] : []),
  ];
  return [
    `${stream}: judged by generation ${generation}, finished at ${finishedAt}`,
    ...(returned.from === null ? [] : [`  The source still returns ${returned.from} to ${returned.to}`]),
    ...list("Not returned, so probably deleted", missing),
    ...(forgotten.count > 0
      ? list("Not returned, but older than anything that is, so perhaps only forgotten", forgotten)
      : []),
    ...list("Returned only by the refresh", found),
  ];
}

function shortened(value: Json): Json {
  const text = typeof value === "string" ? value : stringifyJson(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE - 1).toWellFormed()}…` : value;
}

function previewLines({
  stream,
  command,
  held,
  readAt,
  readsAgain,
  added,
  removed,
  changed,
  pending,
}: Extract<StreamDiff, Preview>): string[] {
  const more = (total: number, shown: number): string[] =>
    shown > 0 && total > shown ? [`    and ${count(total - shown)} more`] : [];
  const rows = (title: string, { count: total, examples }: Preview["added"]): string[] => {
    const hasValue = (column: string): boolean => examples.some((row) => row[column] !== null);
    const columns = Object.keys(examples[0] ?? {})
      .filter(hasValue)
      .slice(0, COLUMNS_SHOWN);
    const cells = (row: Row): Json[] => columns.map((column) => shortened(row[column] ?? null));
    return [
      `  ${title}: ${count(total)}`,
      ...(columns.length > 0 ? indented(table(columns, examples.map(cells)), 2) : []),
      ...more(total, examples.length),
    ];
  };
  const changes = changed.examples.flatMap(({ key, before, after }) =>
    Object.keys(before).map((column) => [
      ...Object.values(key),
      column,
      shortened(before[column] ?? null),
      shortened(after[column] ?? null),
    ]),
  );
  const header = [...Object.keys(changed.examples[0]?.key ?? {}), "column", "now", "after publishing"];
  return [
    `${stream}: \`${command}\` ${held ? "is held" : "has read everything, and is not published"}. It last read at ${readAt}`,
    ...rows("Would be added", added),
    ...rows("Would be removed", removed),
    `  Would be changed: ${count(changed.count)}`,
    ...(changed.count > 0 ? indented(table(["column", "rows"], Object.entries(changed.columns)), 2) : []),
    ...(changes.length > 0
      ? ["", ...indented(table(header, changes), 2), ...more(changed.count, changed.examples.length)]
      : []),
    ...(readsAgain
      ? [
          "  It has synced since and has no cursor, so publishing reads it again and may do otherwise. Hold it again to see that first",
        ]
      : []),
    ...(pending > 0 && !readsAgain
      ? [`  Left out: ${counted(pending, "row")} that syncs have loaded since. Publishing catches up with those first`]
      : []),
  ];
}
