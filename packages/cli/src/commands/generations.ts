import type { Command } from "commander";
import { repeated, wholeNumber } from "connector/flags";
import { diff, generations, type StreamGenerations } from "connector/runner";
import { action } from "../action.js";
import { diffLines } from "../output/diff-lines.js";
import { indented, table } from "../output/table.js";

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
    .summary("show what a held refresh would change, or what a Retain found")
    .description(
      "For a refresh that is held, or that the guard stopped, shows the rows that publishing would add, remove and change. " +
        "Otherwise lists the keys that the last finished refresh --retain did not return, and those that only it returned.",
    )
    .option("--limit <n>", "how many examples of each kind to list", wholeNumber, 20)
    .action(
      action<{ limit: number }>(async (common, { limit }) => {
        const streams = await diff({ ...common, limit });
        return { data: streams, lines: () => orNothing(streams.flatMap(diffLines)) };
      }),
    );
}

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
