import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { ConfigError, ConnectorError, type Program, type SourceContext, stringifyJson } from "connector/contracts";
import { CANNOT_RUN, spawnSupervised } from "connector/subprocess";
import { formatDuration } from "connector/time";
import { endWhenDrained } from "./end-when-drained.js";
import { lineBatches } from "./lines.js";

export interface Launch {
  args: string[];
  /** Each becomes `--NAME FILE`, with its value as JSON in a file that only this user can read. */
  files?: Record<string, unknown>;
  signal: AbortSignal;
}

/** The child ended with an exit code other than 0. */
export class ChildFailure extends ConnectorError {}

/** Runs a connector program and yields its output. Throws unless it exits 0. */
export async function* runProgram(
  program: Program,
  context: SourceContext,
  { args, files = {}, signal }: Launch,
): AsyncGenerator<string[]> {
  signal.throwIfAborted();
  const folder = mkdtempSync(join(tmpdir(), "connector-child-"));
  const flags = Object.entries(files).flatMap(([name, value]) => {
    if (value === undefined) return [];
    const path = join(folder, `${name}.json`);
    writeFileSync(path, stringifyJson(value), { mode: 0o600 });
    return [`--${name}`, path];
  });
  const { child, stop: endGroup } = spawnSupervised(
    [...program.command, ...args, ...flags, ...(files.config ? program.args : [])],
    { directory: context.directory, privateFolder: folder },
  );
  const { stdin, stdout, stderr } = child;
  stdin.end();
  const closed = once(child, "close");
  const name = program.command.join(" ");

  let isOurTurn = false;
  const silence = setTimeout(() => {
    if (!isOurTurn)
      stdout.destroy(
        new ConnectorError(
          "transient",
          `${name} was silent for ${formatDuration(program.timeout)}; raise the source's timeout if it needs longer`,
        ),
      );
  }, program.timeout);
  let lastWords = "";
  // A log that breaks off costs no data.
  const logLines = createInterface({ input: stderr }).on("error", () => {});
  logLines.on("line", (line) => {
    silence.refresh();
    if (!line.trim()) return;
    lastWords = line;
    context.log(line);
  });
  let wasCut = false;
  child.once("exit", async () => {
    clearTimeout(silence);
    // What the child left behind would keep its output open, and only some of that is in its group.
    endGroup();
    void endWhenDrained(stderr as Socket);
    wasCut = await endWhenDrained(stdout as Socket);
  });
  const stop = (): void => void stdout.destroy(signal.reason);
  signal.addEventListener("abort", stop);

  try {
    for await (const lines of lineBatches(stdout)) {
      isOurTurn = true;
      yield lines;
      isOurTurn = false;
      silence.refresh();
    }
    // A child that closes its output but never exits is as stuck as a silent one.
    const stuck = setTimeout(endGroup, program.timeout);
    const [code, endedBy] = await closed.finally(() => clearTimeout(stuck));
    if (CANNOT_RUN.includes(code))
      throw new ConfigError(`${program.command[0]} cannot be run, so check the source's command: ${lastWords}`);
    if (code !== 0)
      throw new ChildFailure(
        "transient",
        `${name} ${endedBy ? `was ended by ${endedBy}` : `exited with ${code}`}${lastWords && `: ${lastWords}`}`,
      );
    if (wasCut)
      throw new ConnectorError(
        "fatal",
        `${name} has exited, but a process that it left holds its output, so more may be coming. Make it wait for that process, or send that one's stdout elsewhere`,
      );
  } finally {
    clearTimeout(silence);
    signal.removeEventListener("abort", stop);
    endGroup();
    stdout.destroy();
    await closed.catch(() => {});
    rmSync(folder, { recursive: true, force: true });
  }
}

export function programOf({ program }: SourceContext, type: string): Program {
  if (!program)
    throw new ConfigError(`A source of type ${type} needs a command, such as command: [python, -m, my_source]`);
  return program;
}
