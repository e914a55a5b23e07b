import { type Field, SOURCE_CHANGES, type SourceRecord, type StreamInfo } from "connector/contracts";
import { mangled } from "../child/parse-line.js";
import { columnTypeOf, fieldsOfSchema, type JsonSchema } from "../json-schema.js";
import { type ConfiguredStream, DELETE_MARKER, type RecordMessage, streamName } from "./messages.js";

/** A key or cursor may lie inside an object, or be undeclared. Either way it gets a column of its own. */
function addedPaths({ stream, primary_key, cursor_field }: ConfiguredStream): string[][] {
  const paths = [...(primary_key ?? []), ...(cursor_field?.length ? [cursor_field] : [])];
  const declared = stream.json_schema?.properties ?? {};
  return [...new Map(paths.map((path) => [path.join("."), path]))].flatMap(([name, path]) =>
    Object.hasOwn(declared, name) ? [] : [path],
  );
}

export function describeStream(configured: ConfiguredStream): StreamInfo {
  const { stream, primary_key, cursor_field, sync_mode } = configured;
  const added = addedPaths(configured).map((path): Field => {
    const schema = path.reduce<JsonSchema | undefined>((outer, key) => outer?.properties?.[key], stream.json_schema);
    return { name: path.join("."), type: schema ? columnTypeOf(schema) : "string" };
  });
  const fields = [...fieldsOfSchema(stream.json_schema), ...added];
  return {
    fields,
    primaryKey: (primary_key ?? []).map((path) => path.join(".")),
    cursor: sync_mode === "incremental" ? { kind: "opaque", field: cursor_field?.join(".") || undefined } : undefined,
    jsonSchema: () => stream.json_schema,
    deleteMarker: fields.some(({ name }) => name === DELETE_MARKER) ? DELETE_MARKER : undefined,
  };
}

/** Turns RECORD messages into the records of a catalog's streams. */
export function recordReader(
  catalog: ConfiguredStream[],
): (message: RecordMessage | undefined) => [stream: string, record: SourceRecord] {
  const byName = new Map(
    catalog.map((each) => [streamName(each.stream), addedPaths(each).filter((path) => path.length > 1)]),
  );
  return (message) => {
    const data = message?.data;
    if (!message || typeof data !== "object" || data === null) throw mangled("a RECORD without data");
    const stream = message.namespace ? `${message.namespace}.${message.stream}` : message.stream;
    const nested = byName.get(stream);
    if (!nested) throw mangled(`a RECORD of the stream "${stream}", which is not in the catalog`);
    for (const path of nested)
      data[path.join(".")] = path.reduce<unknown>(
        (outer, key) => (outer as SourceRecord | null | undefined)?.[key],
        data,
      );
    if (message.meta?.changes?.length) Object.assign(data, { [SOURCE_CHANGES]: message.meta.changes });
    return [stream, data];
  };
}
