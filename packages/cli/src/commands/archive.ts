import type { Command } from "commander";
import { Connection, openArchive } from "connector/runner";
import { action } from "../action.js";

export function addArchiveCommands(program: Command): void {
  program
    .command("archive")
    .description("work with the raw archive")
    .command("lifecycle")
    .description("print the S3 lifecycle rules that expire the archive's files")
    .action(
      action((common) =>
        Connection.use(common, async (connection) => {
          const archive = openArchive(connection);
          if (!archive) throw connection.error([], `the connection ${connection.name} has no archive`);
          const rules = archive.lifecycle(await connection.selectedStreams());
          return { data: rules, lines: () => JSON.stringify(rules, undefined, 2).split("\n") };
        }),
      ),
    );
}
