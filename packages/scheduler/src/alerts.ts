import { ConnectorError, describeError, redact } from "connector/contracts";
import { streamRequest } from "connector/http";
import { loadVariables } from "connector/project";
import { runProgram } from "connector/subprocess";
import { formatDuration, isoTime } from "connector/time";
import pRetry from "p-retry";
import type { Agenda, Entry, Schedule } from "./agenda.js";

/** The JSON that is given to an alert's command, or posted to its webhook. */
export interface Alert {
  event: "failed" | "sla_missed" | "long_window";
  /** One line for people. Chat webhooks show the field of this name. */
  text: string;
  schedule?: string;
  transformation?: string;
  connection?: string;
  streams?: string[];
  tick: string;
  reason: string;
}

const TIME_TO_DELIVER = 60_000;
const TIME_PER_POST = 15_000;

export function composeAlert(entry: Entry, event: Alert["event"], at: number, cause: string): Alert {
  const [tick, reason] = [isoTime(at), redact(cause)];
  const what = { failed: "failed", sla_missed: "missed its SLA", long_window: "is far behind" }[event];
  const subject =
    entry.kind === "schedule"
      ? { schedule: entry.name, connection: entry.connection, streams: entry.streams }
      : { transformation: entry.name };
  return { event, text: `The ${entry.kind} ${entry.name} ${what} (${tick}): ${reason}`, ...subject, tick, reason };
}

export function describeDeadline({ sla = 0 }: Schedule, tick: number): string {
  return `it had not succeeded by ${isoTime(tick + sla)}, ${formatDuration(sla)} after its tick`;
}

/** Tries each of the entry's targets, and then throws if one did not take the alert. */
export async function deliver(agenda: Agenda, entry: Entry, alert: Alert, log: (line: string) => void): Promise<void> {
  const { command, webhook } = agenda.alertTarget(entry) ?? {};
  const input = `${JSON.stringify(alert)}\n`;
  const { directory } = agenda.project.file;
  const run = async (program: string[]): Promise<void> =>
    runProgram(program, {
      directory,
      env: loadVariables(directory),
      input,
      log,
      signal: AbortSignal.timeout(TIME_TO_DELIVER),
    });
  const outcomes = await Promise.allSettled([
    command && run(command),
    webhook && pRetry(() => post(webhook, input), { retries: 2 }),
  ]);
  const failures = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? describeError(outcome.reason) : []));
  if (failures.length > 0) throw new ConnectorError("fatal", `the alert was not delivered: ${failures.join("; ")}`);
}

async function post(webhook: string, body: string): Promise<void> {
  const reply = await streamRequest({
    url: new URL(webhook),
    method: "POST",
    headers: { "content-type": "application/json" },
    body,
    timeout: TIME_PER_POST,
    signal: AbortSignal.timeout(TIME_PER_POST),
  });
  reply.body.destroy();
  if (reply.status >= 300) throw new Error(`the webhook answered ${reply.status}`);
}
