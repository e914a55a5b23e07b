import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Duplex } from "node:stream";

// A watcher joins the child's process group and waits on a pipe from us. A line dismisses it. Otherwise, however we
// end, even by kill -9, the pipe closes and it ends the group. The command arrives as arguments, never as shell code.
const SUPERVISOR = `(
  trap '' TERM
  read _ <&3 && exit
  seconds=$1
  [ -z "$2" ] || rm -rf -- "$2"
  [ "$seconds" = 0 ] || kill -TERM 0
  while [ "$seconds" -gt 0 ] && kill -0 $$; do sleep 1; seconds=$((seconds - 1)); done
  kill -KILL 0
) >/dev/null 2>&1 & shift 2; exec "$@" 3<&-`;

/** The exit codes of a program that is missing or not executable. */
export const CANNOT_RUN = [126, 127];

export interface Supervision {
  directory: string;
  env?: NodeJS.ProcessEnv;
  /** The time between SIGTERM and SIGKILL. Default: SIGKILL at once. */
  secondsToStop?: number;
  /** Removed when the program is stopped. */
  privateFolder?: string;
}

export interface SupervisedProcess {
  child: ChildProcessWithoutNullStreams;
  /** Ends the program and all that it started. */
  stop(): void;
  /** Lets whatever the program has left in the background go on, unless it is being stopped. */
  release(): void;
}

/** Starts a program that cannot outlive this process. The caller ends with `stop` or `release`. */
export function spawnSupervised(command: string[], supervision: Supervision): SupervisedProcess {
  const { directory, env, secondsToStop = 0, privateFolder = "" } = supervision;
  const child = spawn("/bin/sh", ["-c", SUPERVISOR, "sh", `${secondsToStop}`, privateFolder, ...command], {
    cwd: directory,
    env,
    detached: true,
    stdio: ["pipe", "pipe", "pipe", "pipe"],
  });
  const lifeline = child.stdio[3] as Duplex;
  // A program need not read its input, and may have ended its own group.
  for (const pipe of [child.stdin, lifeline]) pipe.on("error", () => {});
  return { child, stop: () => void lifeline.destroy(), release: () => void lifeline.end("\n") };
}
