import { ConfigError, type Source, stringifyJson } from "connector/contracts";
import { marginsOf } from "connector/time";
import { schemaOfFields } from "../json-schema.js";
import { type AirbyteStream, type ConfiguredStream, descriptorOf } from "./messages.js";
import type { ProtocolOutput } from "./output.js";
import { unwrapCursors, wrapCursor } from "./state-document.js";

/** Answers `discover` for one of our sources. */
export async function sendCatalog(source: Source, output: ProtocolOutput): Promise<void> {
  const streams: AirbyteStream[] = [];
  for (const name of await source.streamNames()) {
    const { fields, primaryKey, cursor } = await source.describe(name);
    streams.push({
      name,
      json_schema: schemaOfFields(fields),
      supported_sync_modes: cursor ? ["full_refresh", "incremental"] : ["full_refresh"],
      source_defined_cursor: cursor !== undefined,
      default_cursor_field: cursor?.field === undefined ? [] : [cursor.field],
      source_defined_primary_key: primaryKey.map((field) => [field]),
    });
  }
  output.send({ type: "CATALOG", catalog: { streams } });
}

/** Answers `read`. Returns whether every stream completed; one that fails does not stop the others. */
export async function sendRecords(
  source: Source,
  catalog: ConfiguredStream[],
  state: unknown,
  output: ProtocolOutput,
  signal: AbortSignal,
): Promise<boolean> {
  const cursors = unwrapCursors(state ?? []);
  const available = await source.streamNames();
  let allComplete = true;
  for (const { stream, sync_mode, destination_sync_mode } of catalog) {
    const descriptor = descriptorOf(stream);
    const { name } = stream;
    output.status(descriptor, "STARTED");
    try {
      if (!available.includes(name)) throw new ConfigError(`The source has no stream "${name}"`);
      const incremental = sync_mode === "incremental" && (await source.describe(name)).cursor !== undefined;
      const request = {
        stream: name,
        state: incremental ? (cursors.get(name) ?? null) : null,
        incremental,
        now: Date.now(),
        ...marginsOf({ appends: destination_sync_mode !== "append_dedup", replaces: !incremental }),
      };
      let recordCount = 0;
      for await (const { records, checkpoints } of source.read([request], signal)) {
        const opening = `{"type":"RECORD","record":{"stream":${JSON.stringify(name)},"emitted_at":${Date.now()},"data":`;
        await output.sendLines(records.map((record) => `${opening}${stringifyJson(record)}}}\n`).join(""));
        recordCount += records.length;
        const checkpoint = checkpoints?.[name];
        if (!checkpoint || !incremental) continue;
        output.send({ type: "STATE", state: { ...wrapCursor(name, checkpoint.state), sourceStats: { recordCount } } });
        recordCount = 0;
      }
      output.status(descriptor, "COMPLETE");
    } catch (error) {
      output.error(error, descriptor);
      output.status(descriptor, "INCOMPLETE");
      allComplete = false;
      if (signal.aborted) break;
    }
  }
  return allComplete;
}
