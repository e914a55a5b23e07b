import { type Command, Option } from "commander";
import { counted } from "connector/contracts";
import {
  ALLOW_SHRINK,
  type BackfillFlags,
  type RefreshFlags,
  refreshOptions,
  withBackfillFlags,
  withRefreshFlags,
} from "connector/flags";
import { abandon, backfill, clear, type DryRun, dryRun, type JobResult, refresh, rename, sync } from "connector/runner";
import { action, type Output } from "../action.js";
import { confirmErasing } from "../confirm-erasing.js";
import { jobSummary } from "../output/job-summary.js";

const jobOutput = (result: JobResult): Output => ({ data: result, lines: () => jobSummary(result) });

/** The commands that change tables. */
export function addLoadCommands(program: Command): void {
  program
    .command("sync")
    .summary("bring streams up to date")
    .description("Reads what is new since the last commit. After a failure or a kill, running it again resumes.")
    .option("--as-of <time>", "act as if it were this past time; a cursor never moves back")
    .option(...ALLOW_SHRINK)
    .option("--dry-run", "print the windows and statements, and change nothing")
    .addHelpText("after", "\nExample:\n  connector sync --stream messages")
    .action(
      action<{ asOf?: string; allowShrink?: true; dryRun?: boolean }>(async (common, flags) => {
        const options = { ...common, asOf: flags.asOf, allowShrink: flags.allowShrink };
        if (!flags.dryRun) return jobOutput(await sync(options));
        const streams = await dryRun(options);
        return { data: streams, lines: () => streams.flatMap(dryRunLines) };
      }),
    );

  withRefreshFlags(program.command("refresh"))
    .summary("reread history into a new generation")
    .description("Rereads history while readers and syncs carry on. With no mode, resumes an unfinished refresh.")
    .addOption(
      new Option("--abandon", "drop an unfinished refresh or backfill").conflicts([
        "retain",
        "remove",
        "keep",
        "hold",
        "publish",
        "allowShrink",
      ]),
    )
    .addHelpText(
      "after",
      "\nExamples:\n  connector refresh --retain\n  connector refresh --remove --stream messages\n  connector refresh --remove --hold && connector diff\n  connector refresh --publish",
    )
    .action(
      action<RefreshFlags & { abandon?: true }>(async (common, flags) => {
        if (!flags.abandon) return jobOutput(await refresh({ ...common, ...refreshOptions(flags) }));
        const result = await abandon(common);
        const lines = result.streams.map(({ stream, abandoned }) => `${stream}: abandoned ${abandoned}`);
        return { data: result, lines: () => (lines.length > 0 ? lines : ["No refresh is unfinished"]) };
      }),
    );

  withBackfillFlags(program.command("backfill"))
    .summary("reread one range of time")
    .description("Rereads one range, leaving the cursor and the generation alone.")
    .addHelpText("after", "\nExample:\n  connector backfill --since 30d")
    .action(action<BackfillFlags>(async (common, flags) => jobOutput(await backfill({ ...common, ...flags }))));

  program
    .command("clear")
    .summary("erase rows and cursor")
    .description("Erases the streams' rows and cursors, after confirmation. The tables stay, and no sync is started.")
    .option("-y, --yes", "do not ask")
    .action(
      action<{ yes?: true }>(async (common, { yes }) => {
        const result = await clear({ ...common, confirm: yes ? undefined : confirmClear });
        const lines = result.streams.map(
          ({ stream, table, generation, removed }) =>
            `${stream}: cleared ${table}, now at generation ${generation}; ${counted(removed, "row")} removed`,
        );
        if (result.archiveFiles > 0) lines.push(`Erased ${counted(result.archiveFiles, "file")} from the archive`);
        return {
          data: result,
          lines: () => (lines.length > 0 ? lines : ["Nothing has been loaded, so there is nothing to clear"]),
        };
      }),
    );

  program
    .command("rename")
    .summary("follow a renamed connection or table")
    .description("After a rename in the configuration, takes the tables along with their positions. Nothing is reread.")
    .option("--from-connection <name>", "what the connection was called")
    .option("--from-table <name>", "what the table of the named --stream was called")
    .addHelpText(
      "after",
      "\nExamples:\n  connector rename --from-connection social\n  connector rename --stream messages --from-table messages",
    )
    .action(
      action<{ fromConnection?: string; fromTable?: string }>(async (common, flags) => {
        const result = await rename({ ...common, ...flags });
        const lines = result.streams.map(
          ({ stream, table, from }) => `${stream}: goes on in ${table}, which was ${from.table} of ${from.connection}`,
        );
        return { data: result, lines: () => (lines.length > 0 ? lines : ["Everything has its new name already"]) };
      }),
    );
}

function dryRunLines({ stream, table, ranges, notes, statements }: DryRun): string[] {
  const read = ranges?.map(({ from, to }) => `from ${from} to ${to}`).join(" and ");
  const range = ranges ? `, reading ${read || "nothing yet"}` : "";
  const comments = [`${stream} into ${table}${range}`, ...notes].map((comment) => `-- ${comment}`);
  return [...comments, ...statements.flatMap((statement) => `${statement};`.split("\n")), ""];
}

async function confirmClear({
  tables,
  archive,
}: {
  tables: { table: string; rows: number }[];
  archive?: string;
}): Promise<void> {
  const what = tables.map(({ table, rows }) => `${counted(rows, "row")} of ${table}`);
  if (tables.length > 0) what.push("their cursors");
  if (archive) what.push(`this connection's files in the archive ${archive}`);
  const warning = `This erases ${what.join(", ")}. It cannot reach a warehouse's own history, such as Snowflake's Time Travel, and the next sync, scheduled or not, loads the data again.`;
  await confirmErasing(warning);
}
