import type { Manifest } from "connector/archive";
import type {
  Checkpoint,
  GivenGenerations,
  Json,
  Load,
  Match,
  Measure,
  RemovingStep,
  Step,
  StreamRequest,
  TableTarget,
  TimeRange,
} from "connector/contracts";
import type { StreamPlan } from "../stream-plan.js";
import type { CopyProgress, Erasure, Lane, Owner, State } from "./state.js";

/** The clock and the source of new ids, which the life cycle is given so that it can be pure. */
export interface Moment {
  now: number;
  newId(): string;
}

/** What a command asks of one stream. If `isNamed`, a stream that cannot take it is an error instead of being skipped. */
export type Goal =
  | { kind: "sync" }
  /** Without `aim` it resumes whatever is unfinished. With `publishes`, that may be held. */
  | {
      kind: "refresh";
      aim?: { mode: "retain" | "remove"; keep?: number; isHeld?: true };
      publishes?: boolean;
      isNamed: boolean;
    }
  | { kind: "backfill"; range: TimeRange; asTyped: string; remove: boolean; askedAt: number; isNamed: boolean }
  /** Another platform sends the records, which cannot be asked for again, and counts the generations. */
  | { kind: "receive"; generations: GivenGenerations }
  | { kind: "import" };

/** One job's work on one stream. */
export interface Work {
  job: string;
  owner: Required<Owner>;
  goal: Goal;
  plan: StreamPlan;
  /** On the refresh lane, the table's intent is this job's to finish. */
  lane: Lane;
  /** Fixed, so that every attempt reads up to the same time. */
  startedAt: number;
  /** A past instant to act at instead. */
  asOf?: number;
  allowShrink?: boolean;
  /** Whether its cursor may hold values that the privacy settings protect. */
  isGuarded: boolean;
  /** The intents that it had to read again because a sync had read later. */
  overtaken: string[];
  /** A command as the user must type it, for the advice in a refusal. */
  spell(command: string, stream?: string): string;
}

/** A table as a job knows it. */
export interface KnownTable extends TableTarget {
  state: State;
  /** What the destination holds, if anything. It is the same object as `state` unless there is something to save. */
  saved?: State;
}

/** What opening a table found, beside the state to go on from. */
export interface Findings {
  /** What the first commit will change, to be told to the user then. */
  notes: string[];
  /** Why only a rebuild may go on with this table. */
  needsRebuild?: Error;
  /** Whether its position was given up, so that it lacks rows or values until a sync has read everything. */
  startsOver: boolean;
  /** Whether values are now protected that were not when its rows were loaded. */
  protectsMore: boolean;
}

/** One read of one stream: what to ask for, where its rows go, and which lane's cursor follows them. */
export interface Read {
  lane: Lane;
  request: StreamRequest;
  into: string;
  generation: number;
  /** No record of this read counts as extracted before then. */
  extractedSince?: number;
  /** What a sync removes, if the guard lets it, once this read is complete. */
  removal?: RemovingStep;
}

export type Event =
  /** A job has opened the table for the first time. */
  | { kind: "start"; work: Work; findings: Findings }
  /** It has opened the table again, after a failed commit or before publishing. `before` is what it knew until then. */
  | {
      kind: "conflict";
      work: Work;
      findings: Findings;
      before: Pick<KnownTable, "state" | "saved">;
      hasCommitted: boolean;
    }
  /** It is about to load, so what it has only proposed must be stored. */
  | { kind: "save"; repairs: Step[] }
  /** The table's rows have been counted for a refresh that begins. */
  | { kind: "count"; rows: number }
  | {
      kind: "checkpoint";
      work: Work;
      read: Read;
      checkpoint?: Checkpoint;
      isLast: boolean;
      load?: Load;
      archived?: Manifest;
      /** What the source has left out of this read so far. */
      unread?: string;
    }
  /** What `next` asked for has been read and committed. */
  | { kind: "complete"; work: Work; next: Next }
  /** `measure` is what `removal` would do. A table without rows needs none. */
  | { kind: "publish"; work: Work; removal?: RemovingStep; measure?: Measure }
  /** With `work`, a job that receives records drops an intent that its platform has cancelled. */
  | { kind: "abandon"; work?: Work }
  | { kind: "clear"; job: string }
  /** Of what has waited less than `keepFor`, the last removal or `all` come back. */
  | { kind: "restore"; keepFor: number; all: boolean }
  /** `matches` are the rows that have been found, by their table. `seal` is given if a position has the value. */
  | { kind: "erase"; erasure: Erasure; matches: Map<string, Match[]>; seal?(cursor: Json): Json }
  /** `original` is the state of the table that is copied, as it would be here. */
  | { kind: "begin-copy"; original: State; progress: CopyProgress }
  | { kind: "copy-part"; progress: CopyProgress; load?: Load }
  | { kind: "end-copy"; original: State; job: string }
  /** The destination's files no longer hold old private values. */
  | { kind: "scrub" }
  /** Another tool's position is taken over. */
  | { kind: "import"; work: Work; cursor: Json; withoutHistory: boolean }
  /** The table gets a new owner or, if it has moved to another name, this name is left to nobody. */
  | { kind: "rename"; owner: Required<Owner>; formerly: { connection: string; stream: string } }
  | { kind: "release" };

/** What a job must do next for a stream. */
export type Next =
  | { kind: "read"; read: Read }
  /** An intent's history has been read. `read` brings it level with what syncs have loaded meanwhile. */
  | { kind: "catch-up"; read?: Read; needsFreshState: boolean }
  | { kind: "publish"; removal?: RemovingStep }
  | { kind: "abandon" }
  | { kind: "end"; status: "succeeded" | "skipped"; reason?: string };

/** What must happen in one transaction for a state to become true. */
export interface Write {
  /** The lanes whose tokens are compared and replaced. */
  tokens: Lane | "both";
  steps: Step[];
  /** Whether the steps count on the live table having rows. */
  expectsRows: boolean;
  /** The state to store instead, if the steps take this table's last row. */
  ifEmpty?: { table: string; state: State };
  /** Makes the refresh lane read again whatever it has not committed yet. */
  interruptsRefresh?: boolean;
}

export interface Transition {
  state: State;
  /** Left out: the state is only proposed, and a later `save` stores it. */
  write?: Write;
  /** Left out: the job goes on with what it was doing. */
  next?: Next;
  work?: Work;
  notes?: string[];
}
