import { type Command, Option } from "commander";
import type { AirbyteCommand, AirbyteFlags } from "connector/protocol";
import { EXIT_CODES } from "../action.js";
import { connectors } from "../registry.js";

const COMMANDS: Record<AirbyteCommand, string> = {
  spec: "print the connector's settings as JSON Schema",
  check: "test the settings in --config",
  discover: "print the source's catalog",
  read: "print the source's records and states",
  write: "load the messages on standard input, and echo each STATE once it is committed",
};

export function addAirbyteCommands(program: Command): void {
  const airbyte = program
    .command("airbyte")
    .description("run one of our sources or destinations as an Airbyte connector");
  for (const [name, description] of Object.entries(COMMANDS) as [AirbyteCommand, string][]) {
    const command = airbyte.command(name).description(description);
    const reads = name === "discover" || name === "read";
    if (name !== "write")
      command.addOption(
        new Option("--source <type>", "a built-in source, a file or a package")
          .conflicts("destination")
          .makeOptionMandatory(reads),
      );
    if (!reads)
      command.addOption(
        new Option("--destination <type>", "duckdb, postgres or snowflake").makeOptionMandatory(name === "write"),
      );
    if (name === "read" || name === "write") command.requiredOption("--catalog <file>", "the configured catalog");
    if (name === "read") command.option("--state <file>", "the state to go on from");
    command.option("--state-dir <folder>", "for the ledger and spool files", "state").action(async () => {
      const { serveAirbyte } = await import("connector/protocol");
      const failure = await serveAirbyte(name, command.optsWithGlobals<AirbyteFlags>(), connectors);
      process.exitCode = failure && EXIT_CODES[failure];
    });
  }
}
