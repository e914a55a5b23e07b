import { ConnectorError, describeError } from "connector/contracts";
import { type ProgramOptions, startProgram } from "./start-program.js";

const SECONDS_TO_STOP = 10;

export interface RunOptions extends Pick<ProgramOptions, "directory" | "env" | "input" | "log"> {
  signal: AbortSignal;
}

/** Runs a program to its end, and lets what it left in the background go on. Throws unless it exits with 0. */
export async function runProgram(command: string[], { signal, ...options }: RunOptions): Promise<void> {
  signal.throwIfAborted();
  const [name] = command;
  const { ended, stop } = startProgram(command, { ...options, secondsToStop: SECONDS_TO_STOP, sparesBackground: true });
  signal.addEventListener("abort", stop);
  const { failure, cannotRun } = await ended
    .catch((error: unknown) => {
      throw new ConnectorError("fatal", `cannot start ${name}: ${describeError(error)}`, { cause: error });
    })
    .finally(() => signal.removeEventListener("abort", stop));
  signal.throwIfAborted();
  if (failure)
    throw new ConnectorError(
      "fatal",
      `${name} ${failure}${cannotRun ? ": a program is missing or not executable" : ""}`,
    );
}
