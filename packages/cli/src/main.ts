import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import { Command, CommanderError } from "commander";
import { maskError, redact } from "connector/contracts";
import { repeated } from "connector/flags";
import { maskProtected } from "connector/runner";
import { action, EXIT_CODES } from "./action.js";
import { addAirbyteCommands } from "./commands/airbyte.js";
import { addArchiveCommands } from "./commands/archive.js";
import { addAuthoringCommands } from "./commands/authoring.js";
import { addGenerationCommands } from "./commands/generations.js";
import { addInitCommand } from "./commands/init.js";
import { addInspectCommands } from "./commands/inspect.js";
import { addLoadCommands } from "./commands/load.js";
import { addReportCommand } from "./commands/report.js";
import { addRowCommands } from "./commands/rows.js";
import { addScheduleCommands } from "./commands/schedule.js";
import { addStateCommands } from "./commands/state.js";
import { outliveReaders } from "./output/lost-reader.js";

// This only paces garbage collection. V8 would let the heap grow fourfold, so a long run would take more memory.
setFlagsFromString("--heap-growing-percent=40");

const { version } = createRequire(import.meta.url)("connector/package.json") as { version: string };

const program = new Command("connector")
  .description("Loads sources into a warehouse: exactly once, without gaps and without downtime.")
  .version(version)
  .option("-c, --config <file>", "the configuration", "connector.yaml")
  .option("--connection <name>", "which connection; optional when there is one")
  .option("-s, --stream <name>", "only this stream (repeatable; default: all configured)", repeated)
  .option("--json", "print one JSON document on stdout")
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ outputError: (message, write) => write(`${message.trim().replaceAll("\n", " ")}\n`) })
  .addHelpText(
    "after",
    `
A <time> is an ISO date or instant (UTC unless it has an offset), or an age such as 30d.
Exit codes: 0 done, 1 failed (a rerun resumes), 2 wrong usage or configuration, 3 needs a person, 4 busy.

To try it with no account:
  connector init --demo && connector sync`,
  )
  .exitOverride();

addInitCommand(program);
addLoadCommands(program);
addRowCommands(program);
addInspectCommands(program);
addGenerationCommands(program);
addReportCommand(program);
addArchiveCommands(program);
addScheduleCommands(program);
addAirbyteCommands(program);
addStateCommands(program);
addAuthoringCommands(program);
program
  .command("demo")
  .description("watch syncs and refreshes run against a simulated Sprout, and write a report of them")
  .action(action(async ({ signal }) => void (await (await import("./demo/tour.js")).tour(signal))));

outliveReaders();
// Node's own report of a source's stray promise or callback would show secrets and protected values.
process.on("uncaughtException", (error) => {
  console.error(maskError(error, (text) => maskProtected(redact(text))));
  process.exit(EXIT_CODES.fatal);
});

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error.exitCode === 0 ? 0 : EXIT_CODES.config;
}

// A driver's abandoned retries, or a source's timers and sockets, must not keep a finished command alive.
setTimeout(() => process.stdout.write("", () => process.exit()), 1000).unref();
