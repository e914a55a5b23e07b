import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import { action } from "../action.js";

interface GenerateFlags {
  out: string;
  prefix: string;
  workerConfig?: string;
  workerCommand?: string;
}

export function addAirflowCommand(program: Command): void {
  program
    .command("airflow")
    .description("hand the schedules to Apache Airflow")
    .command("generate")
    .description("write one Airflow 3 DAG file for each schedule and transformation")
    .requiredOption("--out <dir>", "the folder to write to")
    .option("--prefix <text>", "begins the name of every DAG, file and asset", "connector")
    .option("--worker-config <file>", "where the workers find the configuration (default: where it is here)")
    .option("--worker-command <program>", "the workers' connector command (default: this one)")
    .action(
      action<GenerateFlags>(async ({ config, connection }, { workerCommand, ...flags }) => {
        const script = fileURLToPath(new URL("bin/connector.js", import.meta.resolve("connector/package.json")));
        const command = workerCommand === undefined ? [process.execPath, script] : [workerCommand];
        const result = await (await import("connector/scheduler")).generateDags({
          config,
          connection,
          command,
          ...flags,
        });
        return {
          data: result,
          lines: () => [...result.dags.map(({ file }) => `Wrote ${file}`), ...result.notes],
        };
      }),
    );
}
