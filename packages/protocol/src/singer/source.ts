import {
  type Batch,
  ConfigError,
  ConnectorError,
  type Json,
  type Program,
  parseJson,
  type Source,
  type SourceContext,
  type SourceDefinition,
  type SourceRecord,
  type StreamRequest,
} from "connector/contracts";
import { z } from "zod";
import { BatchBuilder } from "../batch-builder.js";
import { programOf, readProgram } from "../child/child-process.js";
import { hideConfigSecrets } from "../child/config-secrets.js";
import { mangled, parseLine } from "../child/parse-line.js";
import { readGroups } from "../read-groups.js";
import { type CatalogEntry, describeEntry, selectEntry } from "./catalog.js";
import { joinTapState, splitTapState } from "./state.js";

const config = z.record(z.string(), z.custom<Json>());

interface Tap {
  program: Program;
  context: SourceContext;
  config: Json;
}

interface TapMessage {
  type: string;
  stream?: string;
  record?: SourceRecord;
  value?: Json;
}

/** Any Singer tap, as a child process. A stream's name is its `tap_stream_id`. */
export const singerSource: SourceDefinition<typeof config> = {
  name: "singer",
  config,
  async open(settings, context) {
    hideConfigSecrets(settings);
    const tap: Tap = { program: programOf(context, "singer"), context, config: settings };
    let entries: CatalogEntry[] | undefined;
    const catalog = async (): Promise<CatalogEntry[]> => {
      entries ??= await discover(tap);
      return entries;
    };
    const describe: Source["describe"] = async (name, cursorField) =>
      describeEntry((await catalog()).find((entry) => entry.tap_stream_id === name) as CatalogEntry, cursorField);
    return {
      readsTogether: true,
      sharesState: () => true,
      identity: async () => tap.program.identity,
      // Singer has no check of its own.
      check: async () => void (await catalog()),
      streamNames: async () => (await catalog()).map((entry) => entry.tap_stream_id),
      describe,
      async *read(requests, signal) {
        const all = await catalog();
        const described = [];
        for (const request of requests)
          described.push({ ...request, info: await describe(request.stream, request.cursorField) });
        yield* readGroups(described, context.log, (group) => readTap(tap, all, group, signal));
      },
      exportState: async (cursors) => joinTapState([...cursors]) ?? {},
      importState: (document, streams) =>
        new Map(
          splitTapState(
            document as Json,
            streams,
            (entries ?? []).map((entry) => entry.tap_stream_id),
          ),
        ),
    };
  },
};

async function discover({ program, context, config }: Tap): Promise<CatalogEntry[]> {
  let text = "";
  for await (const lines of readProgram(program, context, {
    args: ["--discover"],
    files: { config },
    signal: context.signal,
  }))
    text += `${lines.join("\n")}\n`;
  try {
    // Some taps log a line or two before the document.
    return (parseJson(text.slice(text.search(/^\{/m))) as { streams: CatalogEntry[] }).streams.map((entry) => ({
      ...entry,
      tap_stream_id: entry.tap_stream_id ?? entry.stream,
    }));
  } catch {
    throw new ConfigError(`${program.command.join(" ")} --discover gave no catalog. Is it a Singer tap?`);
  }
}

/** Runs the tap once. It has no way to report on one stream, so all are complete when it exits 0. */
async function* readTap(
  { program, context, config }: Tap,
  entries: CatalogEntry[],
  requests: StreamRequest[],
  signal: AbortSignal,
): AsyncGenerator<Batch> {
  const requestOf = (entry: CatalogEntry): StreamRequest | undefined =>
    requests.find(({ stream }) => stream === entry.tap_stream_id);
  const streams = entries.map((entry) => selectEntry(entry, requestOf(entry)));
  const selected = streams.filter(requestOf);
  const everyStream = entries.map((entry) => entry.tap_stream_id);
  // A FULL_TABLE read cannot be trusted to resume, so it has no checkpoints.
  const resumable = selected
    .filter((entry) => entry.replication_method !== "FULL_TABLE" && requestOf(entry)?.incremental)
    .map((entry) => entry.tap_stream_id);
  // A record may name its stream by `stream` or by `tap_stream_id`.
  const ids = new Map([
    ...selected.map((entry) => [entry.stream, entry.tap_stream_id] as const),
    ...selected.map((entry) => [entry.tap_stream_id, entry.tap_stream_id] as const),
  ]);
  const known = new Set(entries.flatMap((entry) => [entry.stream, entry.tap_stream_id]));
  const files = {
    config,
    [program.catalogFlag]: { streams },
    state: joinTapState(requests.map(({ stream, state }) => [stream, state])),
  };
  const batches = new BatchBuilder();

  for await (const lines of readProgram(program, context, { args: [], files, signal })) {
    try {
      for (const line of lines) {
        const message = parseLine<TapMessage>(line, context.log);
        const type = message?.type.toUpperCase();
        if (type === "RECORD") {
          if (!message?.record) throw mangled("a RECORD without a record");
          const id = ids.get(message.stream);
          // Taps also send the parent of a selected stream.
          if (id !== undefined) batches.record(id, message.record);
          else if (!known.has(message.stream))
            throw mangled(`a RECORD of the stream "${message.stream}", which is not in the catalog`);
        } else if (type === "STATE") {
          batches.checkpoint(
            splitTapState(message?.value ?? null, resumable, everyStream).map(([stream, state]) => [stream, { state }]),
          );
        } else if (type === "BATCH") {
          throw new ConnectorError(
            "config",
            "the tap sends BATCH messages, which are not read. Remove batch_config from its settings",
          );
        }
      }
    } finally {
      // The checkpoints before a mangled line still hold.
      yield* batches.take();
    }
  }
  batches.complete(requests.map(({ stream }) => stream));
  yield* batches.take();
}
