import type { Command } from "commander";
import { positiveNumber, wholeNumber } from "connector/flags";
import { check, type DiscoveredStream, discover, history, query } from "connector/runner";
import { action } from "../action.js";
import { jobLines } from "../output/job-lines.js";
import { statusLines } from "../output/status-lines.js";
import { table } from "../output/table.js";

/** The commands that show something and change nothing. */
export function addInspectCommands(program: Command): void {
  program
    .command("check")
    .description("test the configuration, the source and the destination")
    .action(
      action(async (common) => {
        // Reading the schedules checks them.
        await (await import("connector/scheduler")).Agenda.read(common.config);
        const result = await check(common);
        const { source, destination, streams, notes } = result;
        return {
          data: result,
          lines: () => [
            `Source ${source}: ok`,
            `Destination ${destination}: ok`,
            `Streams: ${streams.join(", ")}`,
            ...notes.map((note) => `Note: ${note}`),
          ],
        };
      }),
    );

  program
    .command("discover")
    .description("list the source's streams with their keys, cursors and columns")
    .option("--infer", "print a zod schema drawn from each stream's real records")
    .option("--limit <n>", "with --infer: how many records to draw on", positiveNumber, 1000)
    .action(
      action<{ infer?: true; limit: number }>(async (common, { infer, limit }) => {
        if (infer) return (await import("../authoring/infer.js")).inferSchemas(common, limit);
        const streams = await discover(common);
        return { data: streams, lines: () => streams.flatMap(streamLines) };
      }),
    );

  program
    .command("status")
    .description("show each stream's position, generation, freshness and unfinished work")
    .option("--check", "exit 1 if a stream is stale")
    .action(
      action<{ check?: true }>(async (common, flags) => {
        const result = await (await import("connector/report")).status(common);
        return {
          data: result,
          lines: () => statusLines(result),
          exitCode: flags.check && result.streams.some(({ stale }) => stale) ? 1 : 0,
        };
      }),
    );

  program
    .command("history")
    .description("list this machine's jobs and their attempts, newest first")
    .option("--limit <n>", "how many jobs", wholeNumber, 20)
    .action(
      action<{ limit: number }>(async (common, { limit }) => {
        const jobs = await history({ ...common, limit });
        return {
          data: jobs,
          lines: () => (jobs.length > 0 ? jobs.flatMap(jobLines) : ["No job has run from this state folder"]),
        };
      }),
    );

  program
    .command("sql")
    .description("run a read query in the destination")
    .argument("<query>")
    .addHelpText("after", '\nExample:\n  connector sql "select _generation_id, count(*) from messages group by 1"')
    .action(
      action(async (common, _, [sql = ""]) => {
        const { columns, rows } = await query({ ...common, sql });
        // Columns with the same name get different JSON keys.
        const keys = columns.map((name, index) => (columns.indexOf(name) === index ? name : `${name}:${index + 1}`));
        return {
          data: rows.map((row) => Object.fromEntries(keys.map((key, index) => [key, row[index]]))),
          lines: () => table(columns, rows, "NULL"),
        };
      }),
    );
}

function streamLines({
  stream,
  configured,
  table: name,
  loadStrategy,
  key,
  cursor,
  columns,
}: DiscoveredStream): string[] {
  const facts = [
    `table ${name}`,
    loadStrategy,
    key.length > 0 ? `key ${key.join(" + ")}` : "no key",
    cursor ? `cursor ${cursor}` : "no cursor",
  ];
  const rows = columns.map((column) => [
    column.name,
    column.type,
    column.field === column.name ? "" : `from ${column.field}`,
  ]);
  return [
    `${stream}${configured ? "" : " (not configured)"}: ${facts.join(", ")}`,
    ...table(["", "", ""], rows)
      .slice(1)
      .map((line) => `  ${line}`),
    "",
  ];
}
