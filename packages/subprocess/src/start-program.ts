import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { finished, type Readable } from "node:stream";
import { endWhenDrained } from "./end-when-drained.js";

// The shell reads a pipe from us, and waits for a first line, so that private files never exist without it. A watcher
// then joins the child's process group. If we write a second line, it leaves. If the pipe closes first, as it does even
// after kill -9, it ends the whole group. The command arrives as arguments, never as shell code.
const SUPERVISOR = `read _ <&3 || { [ -z "$2" ] || rm -rf -- "$2"; exit 1; }
(
  trap '' TERM
  read _ <&3 && exit
  seconds=$1
  [ -z "$2" ] || rm -rf -- "$2"
  [ "$seconds" = 0 ] || kill -TERM 0
  while [ "$seconds" -gt 0 ] && kill -0 $$; do sleep 1; seconds=$((seconds - 1)); done
  kill -KILL 0
) >/dev/null 2>&1 & shift 2; exec "$@" 3<&-`;

/** The exit codes of a program that is missing or not executable. */
const CANNOT_RUN = [126, 127];

const TIME_TO_PASS_ON = 5000;

export interface ProgramOptions {
  directory: string;
  env?: NodeJS.ProcessEnv;
  /** All that the program reads from stdin. */
  input?: string;
  /** Gets each line that the program prints. Default: the program prints to this process's stdout and stderr. */
  log?(line: string): void;
  /** Pipes stdout to the caller, who must read or destroy it, and not to `log`. */
  returnsOutput?: boolean;
  /** The time between SIGTERM and SIGKILL. Default: SIGKILL at once. */
  secondsToStop?: number;
  /** Lets the processes that it started go on after it exits. Default: they are stopped. */
  sparesBackground?: boolean;
  /** A new folder that only this user can read, with the text of each file in it. Removed when the program is stopped. */
  privateFolder?: { path: string; files: Record<string, string> };
}

export interface ProgramEnd {
  /** Such as "exited with 1". Undefined if it exited with 0. */
  failure?: string;
  /** A program is missing or not executable. */
  cannotRun: boolean;
  /** A process that it left still held its stdout, so more output might have come. */
  wasCut: boolean;
}

export interface RunningProgram {
  /** With `returnsOutput`. */
  output: Readable | null;
  onExit(listener: () => void): void;
  /** Resolves once it has exited and its output has been read. Rejects if it could not be started. */
  ended: Promise<ProgramEnd>;
  /** Ends the program and all that it started. */
  stop(): void;
}

/** Starts a program that cannot outlive this process. No shell reads its arguments. */
export function startProgram(command: string[], options: ProgramOptions): RunningProgram {
  const { directory, env, input = "", log, returnsOutput, secondsToStop = 0, privateFolder } = options;
  const logged = log ? "pipe" : "inherit";
  const child = spawn("/bin/sh", ["-c", SUPERVISOR, "sh", `${secondsToStop}`, privateFolder?.path ?? "", ...command], {
    cwd: directory,
    env,
    detached: true,
    stdio: ["pipe", returnsOutput ? "pipe" : logged, logged, "pipe"],
  });
  const [stdin, stdout, stderr, lifeline] = child.stdio as unknown as [Socket, Socket | null, Socket | null, Socket];
  const stop = (): void => void lifeline.destroy();
  // A program need not read its input, and may have ended its own group.
  for (const pipe of [stdin, lifeline]) pipe.on("error", () => {});
  stdin.end(input);
  // A log that breaks off loses no data, so its errors are ignored.
  for (const pipe of returnsOutput ? [stderr] : [stdout, stderr])
    if (pipe && log)
      createInterface({ input: pipe })
        .on("line", log)
        .on("error", () => {});

  let wasCut = false;
  child.once("exit", async (code) => {
    if (options.sparesBackground) lifeline.end("\n");
    // A filter that it started may still be passing its output on.
    else if (stdout && returnsOutput && code === 0) finished(stdout, { writable: false }, stop);
    else stop();
    // A process that it left may keep the pipes open, even from outside its group.
    if (stderr) void endWhenDrained(stderr);
    if (stdout) wasCut = await endWhenDrained(stdout, returnsOutput ? TIME_TO_PASS_ON : undefined);
  });
  const ended = once(child, "close").then(([code, signal]): ProgramEnd => {
    const failure = signal ? `was ended by ${signal}` : `exited with ${code}`;
    return { failure: code === 0 ? undefined : failure, cannotRun: CANNOT_RUN.includes(code), wasCut };
  });
  ended.catch(stop);
  try {
    if (privateFolder) writeFolder(privateFolder);
  } catch (error) {
    stop();
    throw error;
  }
  lifeline.write("\n");
  return { output: stdout, onExit: (listener) => void child.once("exit", listener), ended, stop };
}

function writeFolder({ path, files }: NonNullable<ProgramOptions["privateFolder"]>): void {
  mkdirSync(path, { mode: 0o700 });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(path, name), text, { mode: 0o600 });
}
