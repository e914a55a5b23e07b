import { ConfigError, type Json, type SourceDefinition } from "connector/contracts";
import { z } from "zod";
import { programOf } from "../child/child-process.js";
import { foreignCursor } from "../foreign-state.js";
import { readGroups } from "../read-groups.js";
import { AirbyteProgram } from "./airbyte-program.js";
import { type AirbyteStream, type ConfiguredStream, streamName } from "./messages.js";
import { readSource } from "./read-source.js";
import { joinState, splitState } from "./state.js";
import { stateMessagesOf } from "./state-document.js";
import { describeStream } from "./streams.js";

const config = z.record(z.string(), z.custom<Json>());

function configure(stream: AirbyteStream, incremental: boolean, cursorField?: string): ConfiguredStream {
  const chosen = cursorField !== undefined && !stream.source_defined_cursor;
  const declared = Object.keys(stream.json_schema?.properties ?? {}).find(
    (name) => name.toLowerCase() === cursorField?.toLowerCase(),
  );
  const cursor_field = chosen && declared ? [declared] : (stream.default_cursor_field ?? []);
  const hasCursor =
    stream.supported_sync_modes?.includes("incremental") && (stream.source_defined_cursor || cursor_field.length > 0);
  return {
    stream,
    sync_mode:
      hasCursor && (incremental || !stream.supported_sync_modes?.includes("full_refresh"))
        ? "incremental"
        : "full_refresh",
    destination_sync_mode: "append",
    cursor_field,
    primary_key: stream.source_defined_primary_key ?? [],
  };
}

/** Any Airbyte source, as a child process. */
export const airbyteSource: SourceDefinition<typeof config> = {
  name: "airbyte",
  config,
  async open(settings, context) {
    const command = programOf(context, "airbyte");
    const program = new AirbyteProgram(command, settings, context);
    let catalog: Map<string, AirbyteStream> | undefined;
    const discover = async (): Promise<Map<string, AirbyteStream>> => {
      catalog ??= new Map(
        (await program.answer("discover", "catalog")).streams.map((stream) => [streamName(stream), stream]),
      );
      return catalog;
    };
    const named = async (name: string): Promise<AirbyteStream> => (await discover()).get(name) as AirbyteStream;

    return {
      readsTogether: true,
      sharesState: (cursors) => cursors.some((cursor) => (foreignCursor(cursor)?.kind ?? "stream") !== "stream"),
      identity: async () => command.identity,
      streamNames: async () => [...(await discover()).keys()],
      describe: async (name, cursorField) => describeStream(configure(await named(name), true, cursorField)),
      async check() {
        const { status, message } = await program.answer("check", "connectionStatus");
        if (status !== "SUCCEEDED") throw new ConfigError(message ?? "the source's own check failed");
      },
      async *read(requests, signal) {
        const described = [];
        for (const request of requests) {
          const configured = configure(await named(request.stream), request.incremental, request.cursorField);
          described.push({ ...request, configured, info: describeStream(configured) });
        }
        yield* readGroups(described, context.log, (group) =>
          readSource(
            program,
            group.map(({ configured, state, appends, incremental }) => ({
              ...configured,
              state,
              appends,
              incremental,
            })),
            signal,
          ),
        );
      },
      async exportState(cursors) {
        const streams = [];
        for (const [name, state] of cursors) streams.push({ stream: await named(name), state });
        return joinState(streams) ?? [];
      },
      importState: (document, streams) =>
        new Map(stateMessagesOf(document).flatMap((message) => splitState(message, streams))),
    };
  },
};
