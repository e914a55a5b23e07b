import { existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Command } from "commander";
import { ConfigError } from "connector/contracts";
import { GeneratedFile } from "connector/project";
import { isoTime, parseTime } from "connector/time";
import { action } from "../action.js";
import { demoTemplate, SCHEMA_FILE, SCHEMA_LINK, sproutTemplate } from "../templates.js";

export function addInitCommand(program: Command): void {
  program
    .command("init")
    .description("write a commented connector.yaml, and a JSON Schema with which editors complete and check it")
    .option("--demo", "needs no account: a simulated Sprout, into DuckDB")
    .option("--schema", `write only ${SCHEMA_FILE}, as after an upgrade`)
    .action(
      action<{ demo?: true; schema?: true }>(async ({ config }, { demo, schema: onlySchema }) => {
        if (!onlySchema && existsSync(config))
          throw new ConfigError(`${config} already exists. Edit it, or name a new file with --config`);
        const schema = await writeSchema(dirname(config));
        if (onlySchema)
          return { data: { schema }, lines: () => [`Wrote ${schema}. To use it, begin ${config} with:`, SCHEMA_LINK] };
        const startDate = isoTime(parseTime("90d", Date.now())).slice(0, 10);
        writeFileSync(config, (demo ? demoTemplate : sproutTemplate)(startDate), { flag: "wx" });
        const next = demo
          ? "Its data is simulated. Next: connector sync"
          : "Next: put SPROUT_TOKEN=... in a .env file beside it, then: connector check";
        return {
          data: { file: config, schema },
          lines: () => [`Wrote ${config} and, for editors, ${schema}. ${next}`],
        };
      }),
    );
}

/** Beside the configuration, so that the link holds offline and in every checkout of the project. */
async function writeSchema(directory: string): Promise<string> {
  const $comment = "Written by connector init. Write it again with: connector init --schema";
  const file = new GeneratedFile(join(directory, SCHEMA_FILE), '{\n  "$comment": "Written by connector init.');
  const { configSchema } = await import("../config-schema.js");
  file.write(`${JSON.stringify({ $comment, ...(await configSchema()) }, null, 2)}\n`);
  return file.path;
}
