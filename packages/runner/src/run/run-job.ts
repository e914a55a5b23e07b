import { randomUUID } from "node:crypto";
import { ConfigError, ConnectorError, describeError } from "connector/contracts";
import { forgetErrors, JobHistory, pruneJobs, type StoredCommand } from "connector/project";
import pLimit from "p-limit";
import { Connection } from "../connection.js";
import type { Goal, Work } from "../lifecycle/index.js";
import { openArchive } from "../open-archive.js";
import { checkStreams, tableOf } from "../plan.js";
import { type OpenedTable, openTables, planWork } from "../tables/open-tables.js";
import { type Surveyed, surveyTables } from "../tables/survey.js";
import type { Table } from "../tables/table.js";
import { attempt, reopen, unfinished } from "./attempt.js";
import type { Job, JobOptions } from "./job.js";
import { JobError, type JobResult, noCounts, type StreamResult } from "./results.js";
import { retrying } from "./retrying.js";
import { scrub } from "./scrub.js";
import { sharesState } from "./shared-state.js";
import { outcomeOf, Task } from "./task.js";
import { claimWorkspace, type Workspace } from "./workspace.js";

/** What tells one command's job from another's. */
export interface Operation extends Pick<Work, "asOf" | "allowShrink"> {
  /** As the history shows it. */
  command: StoredCommand;
  goalOf(stream: string): Goal;
  /** Runs once every task has started, before any stream is read. */
  prepare?(job: Job, tasks: Task[]): Promise<void>;
}

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** Resolves if every stream succeeded or was rightly skipped. Otherwise it throws: a `JobError`, once work has begun. */
export function runJob(options: JobOptions, operation: Operation): Promise<JobResult> {
  return Connection.use(options, async (connection) => {
    const id = options.jobId ?? randomUUID();
    if (!UUID.test(id)) throw new ConfigError(`The job id "${id}" is not a lower-case UUID`);
    const [source, destination] = [await connection.source(), await connection.destination()];
    const streams = await retrying(connection, async () => {
      await checkStreams(connection, destination.traits);
      return streamsFor(connection, operation);
    });
    const history = new JobHistory(connection.ledger, connection.name);
    history.startJob(id, operation.command);
    pruneJobs(connection.ledger, connection.name);
    try {
      const identity = await retrying(connection, () => connection.sourceIdentity());
      const job: Job = {
        id,
        connection,
        source,
        identity,
        destination,
        archive: openArchive(connection),
        history,
        errors: new Set(),
        startedAt: Date.now(),
        asOf: operation.asOf,
        allowShrink: operation.allowShrink,
        margins: options,
      };
      const results = await runStreams(job, streams, operation);
      const status = results.some((result) => result.status === "failed") ? "failed" : "succeeded";
      const result: JobResult = {
        jobId: id,
        connection: connection.name,
        command: operation.command,
        status,
        streams: results,
      };
      const [first, ...others] = job.errors;
      if (status === "failed")
        throw new JobError(result, {
          cause: others.length > 0 ? new AggregateError(job.errors, "several streams failed") : first,
        });
      history.endJob(id, status);
      return result;
    } catch (error) {
      history.endJob(id, connection.signal.aborted ? "interrupted" : "failed", describeError(error));
      throw error;
    }
  });
}

async function streamsFor(connection: Connection, { goalOf }: Operation): Promise<string[]> {
  const [selected, configured] = [await connection.selectedStreams(), await connection.configuredStreams()];
  if (selected.length === configured.length || !(await sharesState(connection))) return selected;
  const reason = `The streams of ${connection.name} share one state`;
  // A refresh may remove rows, so it is never widened to tables that nobody named.
  if (selected.some((stream) => goalOf(stream).kind !== "sync"))
    throw new ConfigError(`${reason}, so they go together: leave out --stream`);
  connection.log(`${reason}, so all of them are synced`);
  return configured;
}

async function runStreams(job: Job, streams: string[], operation: Operation): Promise<StreamResult[]> {
  const { connection, source } = job;
  const early = new Map<string, StreamResult>();
  const claimed: Claim[] = [];
  const names = streams.map((stream) => tableOf(connection, stream, job.destination.traits));
  const survey = await retrying(connection, () => surveyTables(job.destination, names, true));
  for (const [index, stream] of streams.entries()) {
    const surveyed = survey.get(names[index] as string) as Surveyed;
    try {
      claimed.push(await claim(job, stream, operation.goalOf(stream), survey));
    } catch (error) {
      // A mistake in the configuration stops every stream, before anything is touched.
      if (error instanceof ConfigError) throw error;
      early.set(stream, endedEarly(job, stream, surveyed, error));
    }
  }

  const opened = await retrying(connection, () =>
    openTables(
      job,
      claimed.map(({ work }) => work),
      survey,
    ),
  );
  const tasks = claimed.map(({ work, notes, workspace }, index) => {
    const task = new Task(job, work, opened[index] as OpenedTable, workspace);
    task.tell(notes);
    return task;
  });
  for (const task of tasks) {
    try {
      task.start();
    } catch (error) {
      if (error instanceof ConfigError) throw error;
      task.fail(error);
    }
  }
  const held = [...early.values(), ...tasks.map(({ result }) => result)].find(
    (result) => result?.failure === "busy" || result?.failure === "needs-person",
  );
  if (held && (await sharesState(connection))) for (const task of tasks) task.end("failed", held.reason, held.failure);
  if (unfinished(tasks).some(({ findings }) => findings.protectsMore)) forgetErrors(connection.ledger, connection.name);
  await operation.prepare?.(job, tasks);

  const groups = source.readsTogether ? [unfinished(tasks)] : unfinished(tasks).map((task) => [task]);
  await pLimit(connection.settings.concurrency).map(groups, (group) => runGroup(job, group));
  await scrub(job, tasks);
  const results = new Map([
    ...early,
    ...tasks.map(({ plan, result }) => [plan.stream, result as StreamResult] as const),
  ]);
  return streams.map((stream) => results.get(stream) as StreamResult);
}

interface Claim {
  work: Work;
  notes: string[];
  workspace: Workspace;
}

async function claim(job: Job, stream: string, goal: Goal, survey: Map<string, Surveyed>): Promise<Claim> {
  const { connection } = job;
  const { work, notes } = await retrying(connection, () => planWork(job, stream, goal, survey), { label: stream });
  const workspace = claimWorkspace(connection, stream, work.lane);
  if (!workspace)
    throw new ConnectorError(
      "busy",
      "another run on this machine is working on this stream. Try again when it has finished",
    );
  return { work, notes, workspace };
}

function endedEarly(
  { connection, destination, errors }: Job,
  stream: string,
  { saved }: Surveyed,
  error: unknown,
): StreamResult {
  const result = {
    stream,
    table: tableOf(connection, stream, destination.traits),
    ...outcomeOf(error, saved),
    ...noCounts(),
    attempts: 0,
  };
  if (result.status === "failed") errors.add(error);
  connection.emit({ type: "finished", result });
  return result;
}

async function repairArchive({ archive }: Job, { saved }: Table): Promise<void> {
  for (const manifest of [saved?.live.archived, saved?.intent?.archived]) if (manifest) await archive?.repair(manifest);
}

async function runGroup(job: Job, tasks: Task[]): Promise<void> {
  let isFresh = true;
  const tryOnce = async (): Promise<void> => {
    for (const task of unfinished(tasks)) task.startAttempt();
    while (unfinished(tasks).length > 0) {
      // A complete intent reads nothing, so nothing else would notice the signal.
      job.connection.signal.throwIfAborted();
      const open = unfinished(tasks);
      if (!isFresh) await reopen(job, open);
      isFresh = false;
      for (const { table } of open) await repairArchive(job, table);
      await attempt(job, unfinished(tasks));
    }
  };
  try {
    await retrying(job.connection, tryOnce, {
      label: tasks.map(({ plan }) => plan.stream).join(", "),
      progress: () => tasks.reduce((sum, task) => sum + task.headway.steps, 0),
      onRetry: (error) => {
        for (const task of unfinished(tasks)) task.endAttempt("failed", describeError(error));
      },
    });
  } catch (error) {
    for (const task of tasks) task.fail(error);
  }
}
