import type { Archive } from "connector/archive";
import type { Destination, Source } from "connector/contracts";
import type { JobHistory } from "connector/project";
import type { Connection, ConnectionOptions } from "../connection.js";
import type { TableUse } from "../lifecycle/opening.js";
import type { Lane } from "../lifecycle/state.js";
import type { StreamPlan } from "../plan.js";
import type { Task } from "./task.js";

export interface JobOptions extends ConnectionOptions {
  /** A UUID. Running the same one again goes on with that job, and skips the streams that it finished. */
  jobId?: string;
  /** Durations that take the place of each stream's own. */
  overlap?: string;
  buffer?: string;
}

/** One run of a command over a connection's streams. */
export interface Job {
  id: string;
  connection: Connection;
  source: Source;
  /** The source's kind and account. */
  identity: string;
  destination: Destination;
  archive?: Archive;
  history: JobHistory;
  operation: Operation;
  /** Fixed, so that every attempt aims at the same window. */
  startedAt: number;
}

/** What tells one command's job from another's. */
export interface Operation extends TableUse {
  command: string;
  /** The past instant to act at. */
  asOf?: number;
  allowShrink?: boolean;
  lane(plan: StreamPlan): Lane;
  /** Runs once, before any stream is read. */
  start?(job: Job, tasks: Task[]): Promise<void>;
  /** Runs whenever a task's table has been read. It may end the task, throw, or make it pursue an intent. */
  direct(job: Job, task: Task): void;
}
