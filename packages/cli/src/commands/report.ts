import type { Command } from "commander";
import { action } from "../action.js";

export function addReportCommand(program: Command): void {
  program
    .command("report")
    .description("write one HTML page on freshness, runs, windows and generations (default: every connection)")
    .option("--out <file>", "where to write it", "connector-report.html")
    .option("--since <time>", "how far back to show runs", "14d")
    .action(
      action<{ out: string; since: string }>(async (common, flags) => {
        const { writeReport } = await import("connector/report");
        const result = await writeReport(common, flags);
        return { data: result, lines: () => [`Wrote ${result.file}. ${result.verdict}`] };
      }),
    );
}
