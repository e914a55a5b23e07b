import { redact } from "connector/contracts";
import { Ledger } from "connector/project";
import type { ConnectionOptions } from "connector/runner";
import { Agenda } from "./agenda.js";
import { type Clock, systemClock } from "./clock.js";
import { Dependencies } from "./dependencies.js";
import { TickHistory } from "./tick-history.js";

export interface AgendaOptions extends Pick<ConnectionOptions, "config" | "connection" | "onEvent"> {
  /** Schedules and transformations. Default: all. */
  names?: string[];
  clock?: Clock;
}

/** What the scheduler's commands work with: the agenda, a clock, and this machine's history of ticks. */
export interface SchedulerServices {
  agenda: Agenda;
  clock: Clock;
  ledger: Ledger;
  ticks: TickHistory;
  dependencies: Dependencies;
  log(message: string): void;
}

export async function withServices<Result>(
  options: AgendaOptions,
  work: (services: SchedulerServices) => Result | Promise<Result>,
): Promise<Result> {
  const agenda = await Agenda.read(options.config);
  const { stateDirectory } = agenda.project;
  const log = (message: string): void => options.onEvent?.({ type: "log", message: redact(message) });
  const ledger = new Ledger(stateDirectory, log);
  const { clock = systemClock } = options;
  const ticks = new TickHistory(ledger, stateDirectory, clock);
  const dependencies = new Dependencies(agenda, ledger, ticks);
  try {
    return await work({ agenda, clock, ledger, ticks, dependencies, log });
  } finally {
    ledger.close();
  }
}
