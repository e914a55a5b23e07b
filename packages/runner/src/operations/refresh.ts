import { ConfigError, ConnectorError } from "connector/contracts";
import { compareTerms, termsOf } from "../lifecycle/contract.js";
import { type Aim, beginIntent, lacksColumns } from "../lifecycle/intents.js";
import { commandOf, type Intent, restarted } from "../lifecycle/state.js";
import { reopen, unfinished } from "../run/attempt.js";
import type { Job, JobOptions } from "../run/job.js";
import type { JobResult } from "../run/results.js";
import { retrying } from "../run/retrying.js";
import { runJob } from "../run/run-job.js";
import { saveTables } from "../run/save-tables.js";
import type { Task } from "../run/task.js";

export interface RefreshOptions extends JobOptions {
  /** Left out: resume whichever refresh is unfinished. */
  mode?: "retain" | "remove";
  /** With `retain`: keep only this many completed generations. */
  keep?: number;
  allowShrink?: boolean;
}

const NOTHING_TO_RESUME =
  "No refresh is unfinished. To start one, choose a mode: --retain rereads history and keeps the rows that the source no longer has; " +
  "--remove rereads history and then replaces the table's rows";

const MOST_REREADS = 3;

const keepsVersions = (stream: string): ConfigError =>
  new ConfigError(`${stream} is historical and keeps its versions, so it takes only a plain --retain`);

/** Rereads history into a new generation, or resumes doing so. */
export async function refresh(options: RefreshOptions): Promise<JobResult> {
  const { mode, keep } = options;
  if (keep !== undefined && mode !== "retain") throw new ConfigError("--keep goes with --retain");
  if (keep !== undefined && !(Number.isInteger(keep) && keep >= 1))
    throw new ConfigError("--keep takes a whole number of generations, at least 1");
  return reread(options, mode && { mode, keep }, ({ plan }) => {
    if (plan.write === "historical" && keep) throw keepsVersions(plan.stream);
    return mode === "retain" && plan.strategy === "full_refresh"
      ? "every sync replaces this stream, so there is nothing to retain"
      : undefined;
  });
}

/** Runs an intent on each stream. `objection` says why a stream cannot take it: an error if the stream was named. */
export function reread(
  options: JobOptions & { allowShrink?: boolean },
  aim: Aim | undefined,
  objection: (task: Task) => string | undefined,
  aimOf: (task: Task) => Aim | undefined = () => aim,
): Promise<JobResult> {
  const isNamed = (options.streams?.length ?? 0) > 0;
  return runJob(options, {
    command: aim ? commandOf(aim) : "refresh",
    allowShrink: options.allowShrink,
    lane: () => "refresh",
    rebuilds: (_, saved) => (aim ?? saved?.intent)?.mode === "remove",
    direct(job, task) {
      const reason = objection(task);
      if (reason && isNamed) throw new ConfigError(`${task.plan.stream}: ${reason}`);
      if (reason) task.end("skipped", reason);
      else direct(job, task, aimOf(task));
    },
    async start(job, tasks) {
      if (!aim && tasks.every((task) => task.result?.status === "skipped")) throw new ConfigError(NOTHING_TO_RESUME);
      if (aim?.mode === "remove") assertRebuildIsWanted(tasks);
      await storeIntents(job, tasks);
    },
  });
}

/** A Remove takes no version from a historical table, so it has a point there only where it changes the table's terms. */
function assertRebuildIsWanted(tasks: Task[]): void {
  const historical = unfinished(tasks).find(({ plan }) => plan.write === "historical");
  const isWanted = ({ opened, plan, table }: Task): boolean =>
    Boolean(opened.needsRebuild || plan.privacy || table.saved?.intent);
  if (historical && !tasks.some(isWanted)) throw keepsVersions(historical.plan.stream);
}

function direct(job: Job, task: Task, aim: Aim | undefined): void {
  const { table } = task;
  // A sync's unfinished full refresh is nothing that a person started.
  const intent = table.state.intent?.mode === "full_refresh" && !task.pursuesIntent ? null : table.state.intent;
  if (task.opened.startsOver && (aim ?? intent)?.mode === "backfill") {
    const cause = task.opened.notes.join("; ");
    throw new ConnectorError("needs-person", `${cause}. That takes a sync, so run one before a backfill`);
  }
  if (table.state.table.finished?.job === job.id) {
    task.end("succeeded");
  } else if (intent) {
    resume(task, intent, aim);
  } else if (aim) {
    beginIntent(job, task, aim);
  } else {
    task.end("skipped", "no refresh is unfinished");
  }
}

function resume(task: Task, intent: Intent, aim: Aim | undefined): void {
  const { table, plan } = task;
  const ways = `Finish it with \`connector ${commandOf(intent)}\`, or drop it with \`connector refresh --abandon\``;
  if (aim && intent.mode !== "full_refresh" && commandOf(aim) !== commandOf(intent))
    throw new ConfigError(`${plan.stream} has an unfinished ${commandOf(intent)}. ${ways}`);
  const wanted = termsOf(plan, table.layout);
  const { conflicts, losesPosition } = compareTerms(intent, wanted);
  if (conflicts.length > 0) {
    throw new ConfigError(
      `${plan.stream} has changed since its refresh began: ${conflicts.join("; ")}. Undo that, or run \`connector refresh --abandon\``,
    );
  }
  const startsAgain = losesPosition || lacksColumns(task) || isOvertaken(task, intent);
  const resumed = { ...(startsAgain ? restarted(intent, table.state.live, Date.now()) : intent), ...wanted };
  if (aim?.backfill && intent.backfill && aim.backfill.range[1] > intent.backfill.range[1]) {
    // The same `--since 30d`, typed later, reaches further.
    resumed.backfill = { ...intent.backfill, range: [intent.backfill.range[0], aim.backfill.range[1]] };
    resumed.complete = false;
  }
  table.state = { ...table.state, intent: resumed };
  task.pursuesIntent = true;
}

/** With no cursor to catch up by, a Remove would undo what a sync has loaded since it began. */
function isOvertaken(task: Task, intent: Intent): boolean {
  const { plan, table, overtaken } = task;
  if (intent.mode !== "remove" || plan.cursorKind || table.state.live.at === intent.before.at) return false;
  if (overtaken.add(intent.id).size > MOST_REREADS)
    throw new ConnectorError(
      "busy",
      "syncs keep loading this stream, which has no cursor. Pause them, and run it again",
    );
  task.tell(["a sync has loaded it meanwhile, and it has no cursor, so the refresh reads it again"]);
  return true;
}

/** Every stream's intent is stored at the start, so that a rerun knows all that remains. */
async function storeIntents(job: Job, tasks: Task[]): Promise<void> {
  const resumedJobs = new Set(unfinished(tasks).map(({ table }) => table.saved?.intent && table.state.intent?.job));
  for (const task of unfinished(tasks)) {
    const { intent, table } = task.table.saved ?? {};
    if (!intent && table?.finished && resumedJobs.has(table.finished.job))
      task.end("skipped", "done before the interruption");
  }
  if (unfinished(tasks).every(({ table }) => table.saved?.intent?.id === table.state.intent?.id)) return;

  let isFresh = true;
  await retrying(job.connection, () => job.source.check());
  await retrying(job.connection, async () => {
    if (!isFresh) await reopen(job, unfinished(tasks));
    isFresh = false;
    for (const task of unfinished(tasks)) await countRowsBefore(job, task);
    await saveTables(job, unfinished(tasks));
  });
}

async function countRowsBefore({ destination }: Job, { table }: Task): Promise<void> {
  const { intent } = table.state;
  if (!intent || intent.backfill || intent.before.rows !== undefined) return;
  const rows = table.tables.has(table.name) ? await destination.countRows(table.name) : 0;
  table.state = { ...table.state, intent: { ...intent, before: { ...intent.before, rows } } };
}
