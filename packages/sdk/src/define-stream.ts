import { setMaxListeners } from "node:events";
import {
  ConfigError,
  type CursorInfo,
  fieldsOf,
  fingerprint,
  givingWay,
  type Json,
  jsonSchemaOf,
  type SourceRecord,
  type StreamInfo,
  type StreamRequest,
  stringifyJson,
  type TimeRange,
} from "connector/contracts";
import { addRange } from "connector/time";
import type { z } from "zod";
import type { Page, Resumable } from "./streams/page.js";
import { type PartitionPage, partitionStates, readPartitions } from "./streams/read-partitions.js";
import { readWhole } from "./streams/read-whole.js";

export interface Stream<Row = unknown> {
  describe(): StreamInfo | Promise<StreamInfo>;
  /** Returning means that the stream is complete, so anything less must throw. */
  read(request: StreamRequest, signal: AbortSignal): AsyncIterable<Page>;
  /** The ranges of time that `read` would ask for, if they can be known without reading a record. */
  rangesToRead?(request: StreamRequest): Promise<TimeRange[] | undefined>;
  /** Never set: it carries the type of a record to child streams. */
  readonly row?: Row;
}

/** Decides which slices of a stream to read, and turns what has been read into state. */
export interface Cursor<FieldName extends string, Slice> extends CursorInfo {
  field: FieldName;
  /** The ranges of time that `read` would ask for. */
  rangesToRead?(request: StreamRequest): Promise<TimeRange[]>;
  read(request: StreamRequest, readSlice: (slice: Slice) => AsyncIterable<SourceRecord[]>): AsyncIterable<Page>;
}

/** The first thing that a read left out, in any of its slices, partitions or parents. */
type Gap = Pick<Page, "unread">;

type Member<Name extends string, Value> = [Value] extends [never] ? unknown : Record<Name, Value>;

/** What to read: the cursor's slice, with the parent or the partition if the stream has one. */
export type Scope<Slice, Parent, Partition> = NoInfer<
  Slice & Member<"parent", Parent> & Member<"partition", Partition> & { signal: AbortSignal; resume?: Json }
>;

export interface StreamShape<Schema extends z.ZodObject, Slice, Parent, Partition> {
  /** Gives the table its columns. Records are not parsed with it: a value that does not fit is flagged on its row. */
  schema: Schema;
  // Spelled out, as the compiler would show an alias's name in place of the fields.
  primaryKey?: NoInfer<Extract<keyof Schema["shape"], string>>[];
  /** With a parent or partitions, each has its own. */
  cursor?: Cursor<NoInfer<Extract<keyof Schema["shape"], string>>, Slice>;
  /** Reads once for each record of this stream. */
  parent?: Stream<Parent>;
  /** A change to a child moves its parent's cursor, so only the children of changed parents need reading. */
  changesWithParent?: boolean;
  /** Reads once for each of these. */
  partitions?: readonly Partition[] | (() => Promise<readonly Partition[]>);
  /** How many parents or partitions to read at once. Default: 8. */
  concurrency?: number;
}

export interface StreamOptions<Schema extends z.ZodObject, Slice, Parent = never, Partition = never>
  extends StreamShape<Schema, Slice, Parent, Partition> {
  /**
   * Yields the records of one slice, a page at a time. Without a cursor, the slice is the whole stream, and an
   * interrupted read is handed the last `resume` that it yielded.
   */
  read(scope: Scope<Slice, Parent, Partition>): AsyncIterable<SourceRecord[] | Resumable>;
}

export function defineStream<
  Schema extends z.ZodObject,
  Slice = unknown,
  Parent = never,
  Partition extends Json = never,
>(options: StreamOptions<Schema, Slice, Parent, Partition>): Stream<z.input<Schema>> {
  const { schema, primaryKey = [], cursor, parent, partitions, changesWithParent, concurrency = 8 } = options;
  checkShape(options);

  function readOne(request: StreamRequest, scope: { signal: AbortSignal }, gap: Gap): AsyncIterable<Page> {
    async function* read(slice: unknown): AsyncGenerator<SourceRecord[] | Resumable> {
      const pages = options.read({ ...scope, ...(slice as object) } as Scope<Slice, Parent, Partition>);
      for await (const page of givingWay(pages, scope.signal)) {
        gap.unread ??= (page as Resumable | undefined)?.unread;
        yield page;
      }
    }
    if (cursor) return cursor.read(request, (slice) => recordsOf(read(slice)));
    return readWhole(request, primaryKey.length > 0, (resume) => read({ resume }));
  }

  function readAll(request: StreamRequest, signal: AbortSignal, gap: Gap): AsyncIterable<Page> {
    if (!parent && !partitions) return readOne(request, { signal }, gap);
    return readPartitions<object>(request, {
      keeps: cursor ? "cursors" : changesWithParent ? "list" : "nothing",
      concurrency,
      list: (state) =>
        parent
          ? listParents(parent, { ...request, state }, changesWithParent, signal, gap)
          : listPartitions(partitions ?? []),
      read: (scope, own) => readOne(own, { ...scope, signal }, gap),
    });
  }

  return {
    describe() {
      const info: StreamInfo = {
        fields: fieldsOf(schema),
        primaryKey,
        cursor: changesWithParent ? { kind: "opaque" } : cursor && describeCursor(cursor),
        schema,
        jsonSchema: () => jsonSchemaOf(schema),
        isPartitioned: Boolean(parent || partitions),
      };
      return info;
    },
    async rangesToRead(request) {
      // A new parent is read from the start, and only reading the parents would show whether there is one.
      if (!cursor?.rangesToRead || parent) return undefined;
      const states = partitions ? await partitionStates(request.state, listPartitions(partitions)) : [request.state];
      const ranges: TimeRange[] = [];
      for (const state of states) ranges.push(...(await cursor.rangesToRead({ ...request, state })));
      return ranges.reduce(addRange, []);
    },
    async *read(request, outer) {
      // Ends the requests that were made ahead, however the read ends.
      const ended = new AbortController();
      const signal = AbortSignal.any([outer, ended.signal]);
      setMaxListeners(0, signal);
      try {
        const gap: Gap = {};
        for await (const page of readAll(request, signal, gap)) yield gap.unread ? { ...page, ...gap } : page;
        if (gap.unread) yield { records: [], ...gap };
      } finally {
        ended.abort();
      }
    },
  };
}

function describeCursor({ kind, field, time, windows }: CursorInfo): CursorInfo {
  return { kind, field, time: time ?? (kind === "window" ? {} : undefined), windows };
}

/** A source that runs with no build step has not met the compiler. */
function checkShape(shape: StreamShape<z.ZodObject, unknown, unknown, unknown>): void {
  const { schema, primaryKey = [], cursor, parent, partitions, changesWithParent, concurrency = 1 } = shape;
  if (!schema?.shape) throw new ConfigError("A stream's schema must be a z.object()");
  const fields = Object.keys(schema.shape);
  const unknown = [...primaryKey, ...(cursor ? [cursor.field] : [])].find((field) => !fields.includes(field));
  if (unknown !== undefined)
    throw new ConfigError(`The key or cursor "${unknown}" is not in its stream's schema: ${fields.join(", ")}`);
  if (parent && partitions) throw new ConfigError("A stream takes a parent or partitions, not both");
  if (changesWithParent && (!parent || cursor))
    throw new ConfigError("changesWithParent needs a parent, and takes the place of a cursor");
  if (!(concurrency >= 1)) throw new ConfigError("A stream's concurrency must be at least 1");
}

async function* recordsOf(pages: AsyncIterable<SourceRecord[] | Resumable>): AsyncGenerator<SourceRecord[]> {
  for await (const page of pages) yield Array.isArray(page) ? page : page.records;
}

async function* listPartitions(
  partitions: readonly Json[] | (() => Promise<readonly Json[]>),
): AsyncGenerator<PartitionPage<object>> {
  const all = typeof partitions === "function" ? await partitions() : partitions;
  yield { partitions: new Map(all.map((partition) => [stringifyJson(partition), { partition }])) };
}

async function* listParents(
  stream: Stream,
  request: StreamRequest,
  onlyChanged: boolean | undefined,
  signal: AbortSignal,
  gap: Gap,
): AsyncGenerator<PartitionPage<object>> {
  const { primaryKey, cursor } = await stream.describe();
  if (onlyChanged && !cursor) throw new ConfigError("changesWithParent needs a parent that has a cursor");
  // A parent that changes again must count as unread, so there its id covers its contents.
  const idOf = (parent: SourceRecord): string =>
    onlyChanged || primaryKey.length === 0
      ? fingerprint(parent)
      : stringifyJson(primaryKey.map((field) => parent[field])).slice(1, -1);
  // The child's settings say nothing of the parent's fields.
  const changed = { ...request, privacy: request.privacy && { ...request.privacy, excluded: [] } };
  const all = { ...changed, overlap: 0, buffer: 0, reread: undefined };
  for await (const { records, state, position, unread } of stream.read(onlyChanged ? changed : all, signal)) {
    gap.unread ??= unread;
    yield { partitions: new Map(records.map((parent) => [idOf(parent), { parent }])), state, position };
  }
}
