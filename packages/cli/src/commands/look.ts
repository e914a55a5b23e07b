import type { Command } from "commander";
import { count, counted } from "connector/contracts";
import type { JobRecord } from "connector/project";
import type { StreamStatus } from "connector/report";
import { check, type DiscoveredStream, discover, history, query } from "connector/runner";
import { formatDuration } from "connector/time";
import { action, positiveNumber, wholeNumber } from "../action.js";
import { table } from "../output/table.js";

/** The commands that only look. */
export function addLookCommands(program: Command): void {
  program
    .command("check")
    .description("test the configuration, the source and the destination")
    .action(
      action(async (common) => {
        await (await import("connector/scheduler")).preview({ config: common.config, count: 0 });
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
          lines: () => [
            ...statusLines(result.streams),
            ...result.requests.map(
              ({ api, month, requests, quota }) =>
                `Requests to ${api} in ${month}: ${count(requests)}${quota ? ` of ${count(quota)}` : ""}`,
            ),
            ...result.notes.map((note) => `Note: ${note}`),
          ],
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
        // An object cannot hold one name twice.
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

function statusLines(streams: StreamStatus[]): string[] {
  const rows = streams.map(({ stream, table: name, generation, position, syncedAt, health }) => {
    const age = syncedAt === null ? undefined : Date.now() - Date.parse(syncedAt);
    const synced = age === undefined ? "never" : age < 0 ? "in the future" : `${formatDuration(age)} ago`;
    return [stream, name, generation, position, synced, health];
  });
  const notes = streams.flatMap(({ stream, problem, unfinished }) => {
    if (problem) return `${stream}: ${problem}`;
    if (!unfinished) return [];
    const reached = unfinished.readComplete
      ? "has read everything"
      : `has reached ${unfinished.position ?? "no checkpoint"}`;
    return `${stream}: \`connector ${unfinished.command}\` is unfinished since ${unfinished.startedAt} (generation ${unfinished.generation}), and ${reached}`;
  });
  return [...table(["stream", "table", "generation", "position", "synced", "freshness"], rows), ...notes];
}

function jobLines({ id, command, status: outcome, startedAt, endedAt, error, attempts }: JobRecord): string[] {
  const took = endedAt ? ` in ${formatDuration(Date.parse(endedAt) - Date.parse(startedAt))}` : "";
  const lines = attempts.map((attempt) => {
    const window = attempt.windowFrom ? `, ${attempt.windowFrom} to ${attempt.windowTo}` : "";
    const others = (["removed", "lost"] as const).map((what) =>
      attempt[what] > 0 ? `, ${count(attempt[what])} ${what}` : "",
    );
    return `  ${attempt.stream}, attempt ${attempt.number}: ${attempt.status}, ${counted(attempt.rows, "row")}${others.join("")}${window}${attempt.error ? `: ${attempt.error}` : ""}`;
  });
  return [
    `${startedAt}  ${command}: ${outcome}${took} (job ${id})`,
    ...lines,
    ...(error && attempts.length === 0 ? [`  ${error}`] : []),
  ];
}
