import type { Command } from "commander";
import { describeError, type FailureKind, failureKind, printable, stringifyJson } from "connector/contracts";
import { type ConnectionOptions, JobError } from "connector/runner";
import { jobSummary } from "./output/job-summary.js";
import { Progress } from "./output/progress.js";
import { connectors } from "./registry.js";

export const EXIT_CODES: Record<FailureKind, number> = {
  transient: 1,
  fatal: 1,
  unavailable: 1,
  config: 2,
  "needs-person": 3,
  busy: 4,
};

/** What a command has to say: `data` with `--json`, otherwise `lines`. */
export interface Output {
  data: unknown;
  lines(): string[];
  exitCode?: number;
}

export type CommonOptions = ConnectionOptions & { config: string; signal: AbortSignal };

interface CommonFlags {
  config: string;
  connection?: string;
  stream?: string[];
  json?: boolean;
}

/** Gives a command its progress display, Ctrl-C, output and exit code. */
export function action<Flags>(
  run: (common: CommonOptions, flags: Flags, args: string[]) => Promise<Output | undefined>,
): (this: Command) => Promise<void> {
  return async function () {
    const { config, connection, stream, json } = this.optsWithGlobals<CommonFlags>();
    const progress = new Progress();
    const signal = stopOnSignal(progress);
    const print = (output: Output | undefined): void => {
      progress.close();
      const lines = output && (json ? [stringifyJson(output.data, 2)] : output.lines().map(printable));
      if (lines?.length) process.stdout.write(`${lines.join("\n")}\n`);
      process.exitCode = output?.exitCode;
    };
    try {
      print(
        await run(
          { connectors, config, connection, streams: stream, signal, onEvent: (event) => progress.handle(event) },
          this.opts() as Flags,
          this.args,
        ),
      );
    } catch (error) {
      const exitCode = EXIT_CODES[failureKind(error)];
      const result = error instanceof JobError ? error.result : undefined;
      const didSomething = result?.streams.some(({ status, rows }) => status === "succeeded" || rows > 0);
      print({
        data: { ...result, error: describeError(error), exitCode },
        lines: () => (result && didSomething ? jobSummary(result) : []),
        exitCode,
      });
      progress.log(`error: ${describeError(error)}`);
    }
  };
}

// `npm run` and `npx` repeat the terminal's Ctrl-C, so a second one this soon is ignored.
const ECHO_WINDOW = 1000;

function stopOnSignal(progress: Progress): AbortSignal {
  const stop = new AbortController();
  let firstAt = 0;
  for (const name of ["SIGINT", "SIGTERM"] as const) {
    process.on(name, () => {
      if (firstAt && Date.now() - firstAt > ECHO_WINDOW) process.kill(process.pid, "SIGKILL");
      if (firstAt) return;
      firstAt = Date.now();
      progress.log("Stopping at the last checkpoint. Press Ctrl-C again to stop at once");
      stop.abort();
    });
  }
  return stop.signal;
}
