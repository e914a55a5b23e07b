import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { ConnectorError, describeError } from "connector/contracts";
import { loadVariables } from "connector/project";
import { CANNOT_RUN, spawnSupervised } from "connector/subprocess";

export interface ProgramOptions {
  directory: string;
  input?: string;
  signal: AbortSignal;
  log(line: string): void;
}

const SECONDS_TO_STOP = 10;
const TIME_TO_DRAIN = 1000;

/** Runs a user's program, whose arguments no shell reads. Throws unless it exits with 0. */
export async function runProgram(command: string[], { directory, input, signal, log }: ProgramOptions): Promise<void> {
  signal.throwIfAborted();
  const [program] = command;
  const env = loadVariables(directory);
  const { child, stop, release } = spawnSupervised(command, { directory, env, secondsToStop: SECONDS_TO_STOP });
  const closed = once(child, "close").catch(() => {});
  child.stdin.end(input);
  for (const output of [child.stdout, child.stderr]) createInterface({ input: output }).on("line", log);

  signal.addEventListener("abort", stop);
  try {
    const [code, killer] = await once(child, "exit")
      .catch((error: unknown) => {
        throw new ConnectorError("fatal", `cannot start ${program}: ${describeError(error)}`);
      })
      .finally(release);
    // Something that it left in the background may keep its output open.
    await Promise.race([closed, sleep(TIME_TO_DRAIN, undefined, { ref: false })]);
    signal.throwIfAborted();
    if (CANNOT_RUN.includes(code))
      throw new ConnectorError("fatal", `${program} exited with ${code}: a program is missing or not executable`);
    if (code !== 0)
      throw new ConnectorError("fatal", `${program} ${killer ? `was ended by ${killer}` : `exited with ${code}`}`);
  } finally {
    signal.removeEventListener("abort", stop);
    for (const output of [child.stdout, child.stderr]) output.destroy();
  }
}
