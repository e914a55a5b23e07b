import type { z } from "zod";
import type { Field, ValueSchema } from "./fields.js";
import type { Json } from "./json.js";
import type { Interceptor, RequestBudget } from "./requests.js";

export type SourceRecord = Record<string, unknown>;

/** A value that was changed before it reached us. */
export interface SourceChange {
  field: string;
  change: string;
  reason: string;
}

/** The key under which a record may carry such changes. They go into its `_meta`. */
export const SOURCE_CHANGES = Symbol.for("connector.sourceChanges");

/** A half-open range of epoch milliseconds. */
export type TimeRange = [from: number, to: number];

/** How a cursor's field spells its times. */
export interface TimeSpelling {
  /** The zone in which the API reads and writes times that have no offset. Default: UTC. */
  zone?: string;
  /** The luxon format of the field, such as `dd-MM-yyyy`. Default: ISO, or a number of epoch seconds or milliseconds. */
  format?: string;
}

/** What decides a cursor's windows, beside its state and the request. Times are milliseconds. */
export interface WindowRules {
  /** Nothing before it is read. */
  start: number;
  /** Windows are made of whole seconds, or of whole days of the zone. */
  unit: "second" | "day";
  zone: string;
  /** The least overlap, unless the request's is 0. */
  lookback: number;
}

export interface CursorInfo {
  /** A `window` cursor can read any range of time on request. An `opaque` one can only go on from its state. */
  kind: "window" | "opaque";
  field?: string;
  /** Present if the field holds times. Its column reads them this way too. */
  time?: TimeSpelling;
  /** Left out by a window cursor that goes by rules of its own, so that its windows cannot be predicted. */
  windows?: WindowRules;
}

export interface StreamInfo {
  fields: Field[];
  primaryKey: string[];
  cursor?: CursorInfo;
  /** The load strategy for users who choose none. */
  defaultStrategy?: "incremental" | "full_refresh";
  /** True if a field's type decides how its values are spelt, as when they are read from text. */
  spellsByType?: boolean;
  /** The user has said that a read with no records can be right, so the shrink guard lets it empty the table. */
  mayBeEmpty?: boolean;
  /** For a stream with no cursor: a field that orders a record's versions, as a cursor would. */
  versionField?: string;
  /** A record deletes its key if this field has a value, other than false, 0 or empty text. */
  deleteMarker?: string;
  /** The JSON Schema of a record, against which paths in the privacy settings are checked. */
  jsonSchema?(): ValueSchema | undefined;
  /** The schema that its author wrote, which `connector test` holds records to. */
  schema?: z.ZodObject;
  /** It is read once for each parent or partition, so its state and errors may hold another stream's values. */
  isPartitioned?: boolean;
}

/** Given for a stream that may handle protected values. Its messages must quote no value. */
export interface StreamPrivacy {
  /** The fields that are left out, so nothing in them may fail the read. */
  excluded: string[];
  /** Whether the state is stored encrypted. If not, keep records' values out of it. */
  sealsState: boolean;
  /** Masks the value, or those inside it, in the messages that follow. */
  mask(value: unknown): void;
}

export interface StreamRequest {
  stream: string;
  /** The last committed checkpoint, or null to start from the beginning. */
  state: Json;
  /** False when the table will be replaced by what this read returns. */
  incremental: boolean;
  /** True if nothing deduplicates the rows, so that a record sent twice is stored twice. */
  appends?: boolean;
  /** The user's choice, where the source leaves one. */
  cursorField?: string;
  /** The rest concerns window cursors, which read `[last end − overlap, now − buffer)`. All are milliseconds. */
  now: number;
  overlap: number;
  buffer: number;
  /** Read through the buffer too, but leave it out of the state so that it is read again. */
  readBuffer?: boolean;
  /** Read history instead of what is new: only inside `range`, and only what the state `coveredBy` had covered. */
  reread?: { range?: TimeRange; coveredBy?: Json };
  privacy?: StreamPrivacy;
}

export interface Checkpoint {
  /** A read from this state must return everything not yet yielded and, overlap aside, nothing else. */
  state: Json;
  /** How far the stream is complete, as `status` shows it. For a window cursor, an ISO instant or date. */
  position?: string;
}

export interface Batch {
  stream: string;
  records: SourceRecord[];
  /** When the records were read, in epoch milliseconds: one time for all, or one each. Default: now. */
  extractedAt?: number | number[];
  /** By stream. Each covers all its stream's records so far, and they commit together. */
  checkpoints?: Record<string, Checkpoint>;
  /** Streams that have now yielded everything. Nothing else counts as complete, not even the end of the read. */
  completed?: string[];
  /** With `completed`: how many records the API sent against its filter, which were left out. */
  ignored?: number;
  /**
   * What the read has left out because it is unavailable, such as a partition that the API refuses. Its rows are not
   * gone, so the read is no reason to remove any. Send it before a checkpoint passes that part, and quote no value.
   */
  unread?: string;
  /** The share of the stream's read that is done, from 0 to 1. */
  progress?: number;
  /** The time that this read has covered so far, for the run history. */
  window?: TimeRange;
}

/** A source as the runner sees it. Authors get one from `defineSource`. */
export interface Source {
  /** Whose data this is, such as an account id. One table takes data from one identity only. */
  identity(): Promise<string>;
  /** Throws unless the source can be read with this configuration. */
  check(): Promise<void>;
  streamNames(): Promise<string[]>;
  describe(stream: string, cursorField?: string): Promise<StreamInfo>;
  /** True if one `read` should serve all streams. Otherwise each has its own, side by side. */
  readsTogether?: boolean;
  /** Whether streams with these stored states have one state between them. They then commit and refresh together. */
  sharesState?(states: Json[]): boolean;
  read(requests: StreamRequest[], signal: AbortSignal): AsyncIterable<Batch>;
  /** The ranges of time that `read` would ask for, if they can be known without reading a record. */
  rangesToRead?(request: StreamRequest): Promise<TimeRange[] | undefined>;
  /** For a source with a state format of its own: between that and each stream's stored state. */
  exportState?(states: Map<string, Json>): Promise<unknown>;
  importState?(document: unknown, streams: string[]): Map<string, Json>;
}

/** What the runner provides to a source or a destination. */
export interface ConnectorContext {
  /** Relative paths in the configuration start here. */
  directory: string;
  log(message: string): void;
  /** Shows why nothing is happening, until the given epoch millisecond. */
  waiting(reason: string, until: number): void;
}

/** Holds credentials that an API replaces as they are used. */
export interface CredentialStore {
  /** Undefined until the first rotation. */
  read(): Json | undefined;
  /** Runs `work` while no other run that shares the folder can. `write` returns once the value is on disk. */
  exclusively<Result>(work: (write: (value: Json) => void) => Promise<Result>): Promise<Result>;
}

/** The `command` of a source that is another program, with the settings that go with it. */
export interface Program {
  command: string[];
  /** These follow the protocol's own arguments, whenever those include a configuration. */
  args: string[];
  /** Milliseconds of silence after which it counts as stuck. */
  timeout: number;
  identity: string;
  catalogFlag: string;
}

export interface SourceContext extends ConnectorContext {
  program?: Program;
  /** Aborted when the job stops. */
  signal: AbortSignal;
  /** The connection's defaults for HTTP clients, in milliseconds. */
  http: { timeout: number; firstRetryWait: number; intercept?: Interceptor };
  /** The allowance of this name, which all local processes share. */
  budget(name: string): RequestBudget;
  /** Where the credentials that replace these configured ones are kept. */
  credentials(configured: Json): CredentialStore;
  /** A stream's privacy, for a read that has no request, such as a check. */
  privacyOf?(stream: string): StreamPrivacy | undefined;
  /** Runs when the job ends. */
  onClose(cleanUp: () => Promise<void>): void;
}

export interface SourceDefinition<Config extends z.ZodType = z.ZodType> {
  name: string;
  config: Config;
  /** True if opening the source and describing its streams contacts nothing. */
  opensOffline?: boolean;
  open(config: z.output<Config>, context: SourceContext): Promise<Source>;
}
