import { ConfigError, type Json } from "connector/contracts";
import { z } from "zod";
import type { StateMessage } from "./messages.js";

const blob = z.custom<Json>().optional();
const descriptor = z.object({ name: z.string(), namespace: z.string().nullish() });
const streamState = z.union([
  z.object({ stream_descriptor: descriptor, stream_state: blob }),
  z
    .object({ streamDescriptor: descriptor, streamState: blob })
    .transform((api) => ({ stream_descriptor: api.streamDescriptor, stream_state: api.streamState })),
]);
const apiStream = streamState.transform((stream) => ({ stream }));
const apiGlobal = z
  .object({ shared_state: blob, streamStates: z.array(streamState) })
  .transform(({ shared_state, streamStates }) => [{ global: { shared_state, stream_states: streamStates } }]);
const message = z.union([
  z.object({ global: z.object({ shared_state: blob, stream_states: z.array(streamState).optional() }) }),
  z.object({ stream: streamState }),
  apiStream,
  z.object({ data: z.record(z.string(), blob) }),
]);

const stateDocument: z.ZodType<StateMessage[]> = z.union([
  z.array(message),
  apiGlobal,
  z.object({ stateType: z.literal("stream"), streamState: z.array(apiStream) }).transform((api) => api.streamState),
  z.object({ stateType: z.literal("global"), globalState: apiGlobal }).transform((api) => api.globalState),
  z
    .object({ stateType: z.literal("legacy"), state: z.record(z.string(), blob) })
    .transform((api) => [{ data: api.state }]),
  z
    .record(z.string(), blob)
    .refine((bare) => !("stateType" in bare || "streamStates" in bare))
    .transform((data) => (Object.keys(data).length > 0 ? [{ data }] : [])),
]);

/** The STATE messages in a `--state` file, or in what Airbyte's API or settings page gives for a connection. */
export function stateMessagesOf(document: unknown): StateMessage[] {
  const { data } = stateDocument.safeParse(document);
  if (data) return data;
  throw new ConfigError("The state is neither a list of Airbyte STATE messages nor the state of an Airbyte connection");
}

/** Wraps the cursor of one of our own sources: Airbyte wants an object, and a cursor may be any JSON. */
export function wrapCursor(stream: string, cursor: Json): StateMessage {
  return {
    type: "STREAM",
    stream: { stream_descriptor: { name: stream }, stream_state: { connector_cursor: cursor } },
  };
}

export function unwrapCursors(document: unknown): Map<string, Json> {
  const cursors = new Map<string, Json>();
  for (const { stream } of stateMessagesOf(document)) {
    const state = (stream?.stream_state ?? {}) as { connector_cursor?: Json };
    if (stream && state.connector_cursor !== undefined)
      cursors.set(stream.stream_descriptor.name, state.connector_cursor);
    else if (!stream || Object.keys(state).length > 0)
      throw new ConfigError(
        "This state was written by another source. To go on from it, run that source with type: airbyte",
      );
  }
  return cursors;
}
