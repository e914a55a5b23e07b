import { type Command, Option } from "commander";
import { ConfigError } from "connector/contracts";
import { wholeNumber } from "connector/flags";
import type { Alert, TickResult } from "connector/scheduler";
import { isoTime } from "connector/time";
import { action, type CommonOptions, EXIT_CODES, type Output } from "../action.js";
import { explanationLines, previewLines, tickLines } from "../output/schedule-lines.js";
import { addAirflowCommand } from "./airflow.js";

interface RunFlags {
  once?: true;
  asOf?: string;
  orchestrated?: true;
}

const AS_OF = "a past time, or a date for that day's last tick; in the schedule's zone unless it has an offset";
const MOST_PREVIEWED = 10_000;

export function addScheduleCommands(program: Command): void {
  const schedule = program
    .command("schedule")
    .description("run, preview and explain the schedules")
    .hook("preAction", (command) => {
      if (command.optsWithGlobals().stream)
        command.error("error: --stream does not go with schedule: each schedule lists its own streams");
    });

  schedule
    .command("run")
    .summary("run the scheduler, or one tick")
    .description("Runs the schedules and their transformations until it is stopped. With --once, runs one tick.")
    .argument("[names...]", "only these schedules; with --once, one schedule or transformation")
    .option("--once", "run one tick, and the transformations that it makes ready")
    .option("--as-of <time>", `with --once: ${AS_OF}`)
    .option("--orchestrated", "with --once: leave transformations and alerts to the caller, and stop when stdin closes")
    .addHelpText("after", "\nExamples:\n  connector schedule run\n  connector schedule run morning --once")
    .action(
      action<RunFlags>(async (common, { once, asOf, orchestrated }, names) => {
        const { runOnce, runScheduler } = await import("connector/scheduler");
        if (!once && (asOf !== undefined || orchestrated))
          throw new ConfigError(`${orchestrated ? "--orchestrated" : "--as-of"} goes with --once`);
        if (!once) return void (await runScheduler({ ...common, names, signal: orHangUp(common.signal) }));
        const [name] = names;
        if (name === undefined || names.length > 1) throw new ConfigError("--once takes the name of one schedule");
        const run = (signal: AbortSignal): Promise<TickResult[]> =>
          runOnce({ ...common, signal, name, asOf, orchestrated });
        return tickOutput(await (orchestrated ? whileCallerLives(common, run) : run(common.signal)));
      }),
    );

  schedule
    .command("preview")
    .description("list the coming runs, with their windows")
    .argument("[names...]", "only these schedules")
    .option("--count <n>", "how many ticks", wholeNumber, 10)
    .option("--as-of <time>", "start from this time instead of now")
    .action(
      action<{ count: number; asOf?: string }>(async (common, flags, names) => {
        if (flags.count > MOST_PREVIEWED) throw new ConfigError(`--count can be at most ${MOST_PREVIEWED}`);
        const runs = await (await import("connector/scheduler")).preview({ ...common, ...flags, names });
        return { data: runs, lines: () => (runs.length > 0 ? previewLines(runs) : ["No run is coming"]) };
      }),
    );

  schedule
    .command("explain")
    .description("show this machine's latest ticks, and why any were skipped")
    .argument("[names...]", "only these schedules and transformations")
    .option("--limit <n>", "how many ticks of each", wholeNumber, 20)
    .action(
      action<{ limit: number }>(async (common, { limit }, names) => {
        const explanations = await (await import("connector/scheduler")).explain({ ...common, limit, names });
        const lines = explanations.flatMap(explanationLines);
        return { data: explanations, lines: () => (lines.length > 0 ? lines : ["There are no schedules"]) };
      }),
    );

  schedule
    .command("alert")
    .description("send a schedule's alert, to try it out or for an orchestrator")
    .argument("<name>", "a schedule or transformation")
    .addOption(new Option("--event <event>", "what happened").choices(["failed", "sla_missed"]).default("failed"))
    .option("--as-of <time>", AS_OF)
    .option("--reason <text>", "the alert's reason")
    .action(
      action<{ event: Alert["event"]; asOf?: string; reason?: string }>(async (common, flags, [name = ""]) => {
        const alert = await (await import("connector/scheduler")).sendAlert({ ...common, ...flags, name });
        const line = alert ? `Sent: ${alert.text}` : "Nothing was sent, as the calendar skips that tick";
        return { data: { sent: alert ?? null }, lines: () => [line] };
      }),
    );

  addAirflowCommand(program);
}

/** Other commands ignore SIGHUP and finish. The scheduler never finishes, so it stops on SIGHUP. */
function orHangUp(signal: AbortSignal): AbortSignal {
  const hungUp = new AbortController();
  process.once("SIGHUP", () => hungUp.abort());
  return AbortSignal.any([signal, hungUp.signal]);
}

/** Stops the work when stdin closes, which is the only sign that the calling worker was killed. */
async function whileCallerLives<Result>(
  { signal }: CommonOptions,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const orphaned = new AbortController();
  process.stdin.once("end", () => orphaned.abort()).resume();
  try {
    return await work(AbortSignal.any([signal, orphaned.signal]));
  } finally {
    process.stdin.destroy();
  }
}

function tickOutput(results: TickResult[]): Output {
  const [own, ...transformations] = results.map(({ tick, result }) => {
    const { name, at, status, cause, reason, waitedFor, job } = tick;

    return { name, tick: isoTime(at), status, cause, reason, waitedFor, jobId: job, streams: result?.streams };
  });
  const failure = results.find((result) => result.failure)?.failure;
  return {
    data: { ...own, transformations },
    lines: () => results.flatMap(tickLines),
    exitCode: failure && EXIT_CODES[failure],
  };
}
