import type { Command } from "commander";
import { stringifyJson } from "connector/contracts";
import { exportCursors, importCursors } from "connector/runner";
import { action } from "../action.js";
import { jobSummary } from "../output/job-summary.js";
import { readJsonFile } from "../read-json-file.js";

export function addStateCommands(program: Command): void {
  const state = program.command("state").description("move positions from or to Airbyte");

  state
    .command("export")
    .description("print the committed state, in Airbyte's format (for a Singer tap, in the tap's)")
    .action(
      action(async (common) => {
        const { wrapCursor } = await import("connector/protocol");
        const data = await exportCursors({
          ...common,
          encode: async (source, cursors) =>
            source.exportState?.(cursors) ?? [...cursors].map(([stream, cursor]) => wrapCursor(stream, cursor)),
        });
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
        const { unwrapCursors } = await import("connector/protocol");
        const document = readJsonFile(file);
        const result = await importCursors({
          ...common,
          withoutHistory,
          decode: (source, streams) => source.importState?.(document, streams) ?? unwrapCursors(document),
        });
        return { data: result, lines: () => jobSummary(result) };
      }),
    );
}
