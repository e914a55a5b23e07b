import type { Command } from "commander";
import { positiveNumber } from "connector/flags";
import { action } from "../action.js";

const VERBOSE = "show each request on stderr, with secrets masked";

/** The commands for writing a source or a destination. */
export function addAuthoringCommands(program: Command): void {
  const scaffold = program.command("new").description("start something new");
  for (const kind of ["source", "destination"] as const) {
    scaffold
      .command(kind)
      .description(`write a working ${kind}, with its test and README, into a new folder`)
      .argument("<name>")
      .action(
        action(async (_, __, [name = ""]) => (await import("../authoring/new-connector.js")).newConnector(kind, name)),
      );
  }

  program
    .command("read")
    .description("print a stream's first records as JSON Lines, with no destination")
    .option("--limit <n>", "how many records", positiveNumber, 10)
    .option("--verbose", VERBOSE)
    .action(
      action<{ limit: number; verbose?: true }>(async (common, flags) =>
        (await import("../authoring/read.js")).readRecords(common, flags),
      ),
    );

  program
    .command("test")
    .description("check a source's schema, keys, second run and resuming, against recorded replies")
    .option("--record", "call the API again and replace the recording")
    .option("--recording <file>", "default: recordings/CONNECTION.json beside the configuration")
    .option("--verbose", VERBOSE)
    .action(
      action<{ record?: true; recording?: string; verbose?: true }>(async (common, flags) =>
        (await import("../authoring/test.js")).testConnection(common, flags),
      ),
    );
}
