import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { ConfigError, ConnectorError, type Program, type SourceContext, stringifyJson } from "connector/contracts";
import { startProgram } from "connector/subprocess";
import { formatDuration } from "connector/time";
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
export async function* readProgram(
  program: Program,
  context: SourceContext,
  { args, files = {}, signal }: Launch,
): AsyncGenerator<string[]> {
  signal.throwIfAborted();
  const folder = join(tmpdir(), `connector-child-${randomUUID()}`);
  const given = Object.entries(files).filter(([, value]) => value !== undefined);
  const flags = given.flatMap(([name]) => [`--${name}`, join(folder, `${name}.json`)]);
  const texts = Object.fromEntries(given.map(([name, value]) => [`${name}.json`, stringifyJson(value)]));
  let lastWords = "";
  const log = (line: string): void => {
    silence.refresh();
    if (!line.trim()) return;
    lastWords = line;
    context.log(line);
  };
  const child = startProgram([...program.command, ...args, ...flags, ...(files.config ? program.args : [])], {
    directory: context.directory,
    privateFolder: { path: folder, files: texts },
    log,
    returnsOutput: true,
  });
  const stdout = child.output as Readable;
  const name = program.command.join(" ");

  let isCallerBusy = false;
  const silence = setTimeout(() => {
    if (!isCallerBusy)
      stdout.destroy(
        new ConnectorError(
          "transient",
          `${name} was silent for ${formatDuration(program.timeout)}; raise the source's timeout if it needs longer`,
        ),
      );
  }, program.timeout);
  child.onExit(() => clearTimeout(silence));
  const stop = (): void => void stdout.destroy(signal.reason);
  signal.addEventListener("abort", stop);

  try {
    for await (const lines of lineBatches(stdout)) {
      isCallerBusy = true;
      yield lines;
      isCallerBusy = false;
      silence.refresh();
    }
    // A child that closes its output but never exits is as stuck as a silent one.
    const stuck = setTimeout(child.stop, program.timeout);
    const { failure, cannotRun, wasCut } = await child.ended.finally(() => clearTimeout(stuck));
    if (cannotRun)
      throw new ConfigError(`${program.command[0]} cannot be run, so check the source's command: ${lastWords}`);
    if (failure) throw new ChildFailure("transient", `${name} ${failure}${lastWords && `: ${lastWords}`}`);
    if (wasCut)
      throw new ConnectorError(
        "fatal",
        `${name} has exited, but a process that it left holds its output, so more may be coming. Make it wait for that process, or send that one's stdout elsewhere`,
      );
  } finally {
    clearTimeout(silence);
    signal.removeEventListener("abort", stop);
    child.stop();
    stdout.destroy();
    await child.ended.catch(() => {});
    rmSync(folder, { recursive: true, force: true });
  }
}

export function programOf({ program }: SourceContext, type: string): Program {
  if (!program)
    throw new ConfigError(`A source of type ${type} needs a command, such as command: [python, -m, my_source]`);
  return program;
}
