import type { Command } from "commander";
import { stringifyJson } from "connector/contracts";
import { action } from "../action.js";
import { jobSummary } from "../output/job-summary.js";

export function addStateCommands(program: Command): void {
  const state = program.command("state").description("move positions from or to Airbyte");

  state
    .command("export")
    .description("print the committed state, in Airbyte's format (for a Singer tap, in the tap's)")
    .action(
      action(async (common) => {
        const data = await (await import("connector/protocol")).exportState(common);
        return { data, lines: () => stringifyJson(data, 2).split("\n") };
      }),
    );

  state
    .command("import")
    .description("start streams that have no position yet from a state in that format")
    .argument("<file>")
    .option("--without-history", "accept a table that lacks the rows before that position")
    .action(
      action<{ withoutHistory?: true }>(async (common, { withoutHistory }, [file = ""]) => {
        const result = await (await import("connector/protocol")).importState({ ...common, file, withoutHistory });
        return { data: result, lines: () => jobSummary(result) };
      }),
    );
}
