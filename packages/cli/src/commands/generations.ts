import type { Command } from "commander";
import { count, type KeyList } from "connector/contracts";
import { repeated, wholeNumber } from "connector/flags";
import { diff, generations, type StreamDiff, type StreamGenerations } from "connector/runner";
import { action } from "../action.js";
import { table } from "../output/table.js";

const orNothing = (lines: string[]): string[] => (lines.length > 0 ? lines : ["Nothing has been loaded yet"]);

/** The commands that compare generations. */
export function addGenerationCommands(program: Command): void {
  program
    .command("generations")
    .description("show the rows, cursor range and sums of each generation")
    .option("--sum <column>", "add up this column (repeatable)", repeated)
    .action(
      action<{ sum?: string[] }>(async (common, { sum }) => {
        const streams = await generations({ ...common, sum });
        return { data: streams, lines: () => orNothing(streams.flatMap(generationLines)) };
      }),
    );

  program
    .command("diff")
    .description(
      "list the keys that the last finished refresh --retain did not return, and those that only it returned",
    )
    .option("--limit <n>", "how many keys of each kind to list", wholeNumber, 20)
    .action(
      action<{ limit: number }>(async (common, { limit }) => {
        const streams = await diff({ ...common, limit });
        return { data: streams, lines: () => orNothing(streams.flatMap(diffLines)) };
      }),
    );
}

const indented = (lines: string[], depth = 1): string[] => lines.map((line) => "  ".repeat(depth) + line);

function generationLines({ stream, generations: all }: StreamGenerations): string[] {
  const sums = [...new Set(all.flatMap((each) => Object.keys(each.sums)))];
  const header = [
    "generation",
    "rows",
    "rows before",
    "cursor from",
    "cursor to",
    ...sums.map((column) => `sum(${column})`),
    "made by",
    "job",
  ];
  const rows = all.map((each) => {
    const madeBy =
      each.generation === null ? "adoption" : `${each.madeBy ?? "retain"}${each.complete ? "" : " (unfinished)"}`;
    return [
      each.generation,
      each.rows,
      each.rowsBefore,
      each.cursorFrom,
      each.cursorTo,
      ...sums.map((column) => each.sums[column]),
      madeBy,
      each.jobId,
    ];
  });
  return [stream, ...indented(table(header, rows))];
}

function diffLines(result: StreamDiff): string[] {
  if ("skipped" in result) return [`${result.stream}: skipped, as ${result.skipped}`];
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
