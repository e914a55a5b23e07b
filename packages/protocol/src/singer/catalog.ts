import type { StreamInfo } from "connector/contracts";
import { fieldsOfSchema, type JsonSchema } from "../json-schema.js";

interface Metadata {
  inclusion?: string;
  selected?: boolean;
  "table-key-properties"?: string[];
  "forced-replication-method"?: unknown;
  "replication-method"?: string;
  "replication-key"?: string;
  "valid-replication-keys"?: string[];
}

export interface CatalogEntry {
  tap_stream_id: string;
  stream?: string;
  schema?: JsonSchema;
  key_properties?: string[];
  replication_key?: string;
  replication_method?: string;
  metadata?: { breadcrumb: string[]; metadata: Metadata }[];
}

const DELETE_MARKER = "_sdc_deleted_at";

function streamMetadata({ metadata = [] }: CatalogEntry): Metadata {
  return metadata.find(({ breadcrumb }) => breadcrumb.length === 0)?.metadata ?? {};
}

/** How the tap is asked to read a stream: by its log, by a key, or whole. */
function replication(
  entry: CatalogEntry,
  incremental: boolean,
  cursorField?: string,
): { method: string; key?: string } {
  const metadata = streamMetadata(entry);
  const forced = metadata["forced-replication-method"];
  const method = typeof forced === "string" ? forced : (metadata["replication-method"] ?? entry.replication_method);
  if (method === "LOG_BASED") return { method };
  const chosen = Object.keys(entry.schema?.properties ?? {}).find(
    (name) => name.toLowerCase() === cursorField?.toLowerCase(),
  );
  const key = chosen ?? metadata["replication-key"] ?? entry.replication_key ?? metadata["valid-replication-keys"]?.[0];
  const isIncremental = forced === "INCREMENTAL" || (incremental && forced !== "FULL_TABLE" && key !== undefined);
  return isIncremental ? { method: "INCREMENTAL", key } : { method: "FULL_TABLE" };
}

export function describeEntry(entry: CatalogEntry, cursorField?: string): StreamInfo {
  const unsupported = (entry.metadata ?? []).flatMap(({ breadcrumb, metadata }) =>
    breadcrumb.length === 2 && metadata.inclusion === "unsupported" ? breadcrumb[1] : [],
  );
  const fields = fieldsOfSchema(entry.schema).filter(({ name }) => !unsupported.includes(name));
  const primaryKey = streamMetadata(entry)["table-key-properties"] ?? entry.key_properties ?? [];
  for (const name of primaryKey)
    if (!fields.some((field) => field.name === name)) fields.push({ name, type: "string" });
  const { method, key } = replication(entry, true, cursorField);
  return {
    fields,
    primaryKey,
    cursor:
      method === "FULL_TABLE" ? undefined : { kind: "opaque", field: fields.find(({ name }) => name === key)?.name },
    jsonSchema: () => entry.schema,
    deleteMarker: method === "LOG_BASED" ? DELETE_MARKER : undefined,
  };
}

/** The entry as the tap is to be given it: selected with all its fields, or not at all. */
export function selectEntry(
  entry: CatalogEntry,
  request?: { incremental: boolean; cursorField?: string },
): CatalogEntry {
  const selected = request !== undefined;
  const { method, key } = request
    ? replication(entry, request.incremental, request.cursorField)
    : { method: undefined, key: undefined };
  const fields = (entry.metadata ?? []).filter(({ breadcrumb }) => breadcrumb.length > 0);
  return {
    ...entry,
    ...(selected && { replication_method: method, replication_key: key }),
    metadata: [
      {
        breadcrumb: [],
        metadata: {
          ...streamMetadata(entry),
          selected,
          ...(selected && { "replication-method": method, "replication-key": key }),
        },
      },
      ...fields.map(({ breadcrumb, metadata }) => ({
        breadcrumb,
        metadata: { ...metadata, selected: selected && metadata.inclusion !== "unsupported" },
      })),
    ],
  };
}
