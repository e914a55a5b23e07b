import { type Entry, hasAlert } from "../agenda.js";
import { delayOf } from "../windows.js";
import { identifier, pythonList, pythonString, timedelta } from "./python.js";

export const HEADER = '"""Written by `connector airflow generate`. Change the configuration and generate it again."""';

export interface DagOptions {
  prefix: string;
  /** The program and the arguments that come before connector's own. */
  command: string[];
}

export function dagId(prefix: string, { name }: Entry): string {
  return `${prefix}_${identifier(name)}`;
}

/** Users' text appears only in string constants, which reach no template field and no shell. */
export function dagFile(entry: Entry, { prefix, command }: DagOptions): string {
  const schedule = entry.kind === "schedule" ? entry : undefined;
  const alerts = hasAlert(entry);
  const sla = alerts ? schedule?.sla : undefined;
  const asset = (name: string): string => `Asset(${pythonString(`${prefix}_${identifier(name)}`)})`;
  const subject = schedule?.connection ?? entry.name;
  const makesAsset = (schedule?.run.command ?? "sync") === "sync";
  const trigger =
    entry.kind === "schedule"
      ? `CronTriggerTimetable(${pythonString(entry.cron)}, timezone=${pythonString(canonicalZone(entry.timezone))})`
      : pythonList(entry.after.map(asset));
  const imports = [
    "DAG",
    makesAsset && "Asset",
    schedule && "CronTriggerTimetable",
    ...(sla ? ["DeadlineAlert", "DeadlineReference", "SyncCallback"] : []),
    "task",
  ];

  return lines(
    HEADER,
    `
import json
import subprocess
from datetime import timedelta

from airflow.sdk import ${imports.filter(Boolean).join(", ")}
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

NAME = ${pythonString(entry.name)}
CONNECTOR = [
${command.map((argument) => `    ${pythonString(argument)},`).join("\n")}
]`,
    RUN_TICK,
    alerts && ALERT_FAILURE,
    sla && ALERT_DEADLINE,
    `

with DAG(
    dag_id=${pythonString(dagId(prefix, entry))},
    schedule=${trigger},
    catchup=False,
    max_active_runs=1,`,
    sla &&
      `    deadline=DeadlineAlert(
        reference=DeadlineReference.DAGRUN_LOGICAL_DATE,
        interval=${timedelta(sla)},
        callback=SyncCallback(alert_deadline),
    ),`,
    `    tags=["connector"],
):
    task(
        run_tick,
        task_id=${pythonString(identifier(subject))},
        retries=${entry.airflow.retries},
        retry_delay=${timedelta(entry.airflow.retry_delay)},
        execution_timeout=${timedelta(entry.timeout + (schedule ? delayOf(schedule) : 0))},`,
    entry.airflow.pool && `        pool=${pythonString(entry.airflow.pool)},`,
    alerts && "        on_failure_callback=alert_failure,",
    makesAsset && `        outlets=[${asset(subject)}],`,
    "    )()",
    "",
  );
}

/** JavaScript takes a zone's name in any case, and Python does not. */
function canonicalZone(timeZone: string): string {
  const known = new Intl.DateTimeFormat("en-US", { timeZone }).resolvedOptions().timeZone;
  return known.toLowerCase() === timeZone.toLowerCase() ? known : timeZone;
}

function lines(...parts: unknown[]): string {
  return parts.filter((part) => typeof part === "string").join("\n");
}

const RUN_TICK = `SECONDS_TO_STOP = 30
NEEDS_A_PERSON = (2, 3)  # exit codes that no retry would change
TASK_LOG = 1  # this task's stdout, since Airflow shows each line of stderr as an error


def tick_of(dag_run):
    return (dag_run.logical_date or dag_run.run_after).isoformat()


def run_tick(dag_run):
    """The command knows the calendar and the window. The same tick is the same job, so a retry resumes it."""
    arguments = ["schedule", "run", "--once", "--orchestrated", "--json", f"--as-of={tick_of(dag_run)}", "--", NAME]
    # It stops when its standard input closes, so it does not outlive a killed worker.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": TASK_LOG}
    with subprocess.Popen([*CONNECTOR, *arguments], **pipes) as process:
        try:
            output = process.stdout.read()
            process.wait()
        finally:
            stop(process)

    outcome = json.loads(output) if output.endswith(b"}\\n") else {}
    reason = outcome.get("reason") or outcome.get("error") or f"connector exited with {process.returncode}"
    if process.returncode in NEEDS_A_PERSON:
        raise AirflowFailException(reason)
    if process.returncode != 0:
        raise RuntimeError(reason)
    if outcome["status"] == "skipped":
        raise AirflowSkipException(reason)
    return outcome.get("jobId")


def stop(process):
    """After a timeout, lets the command commit its last checkpoint before it is killed."""
    process.terminate()
    try:
        process.wait(SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        process.kill()`;

const ALERT_FAILURE = `

def alert(*arguments):
    subprocess.run([*CONNECTOR, "schedule", "alert", *arguments, "--", NAME], check=True)


def alert_failure(context):
    """Airflow calls this only after the last retry."""
    reason = str(context.get("exception") or "the task failed, or its worker was lost")
    alert("--event=failed", f"--as-of={tick_of(context['dag_run'])}", f"--reason={reason[:2000]}")`;

const ALERT_DEADLINE = `

def alert_deadline(context):
    dag_run = context["dag_run"]
    # A run by hand for an earlier date has no deadline left to miss.
    if dag_run["run_type"] == "scheduled":
        alert("--event=sla_missed", f"--as-of={dag_run['logical_date']}")`;
