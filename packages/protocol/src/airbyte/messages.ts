import type { Json, SourceChange, SourceRecord } from "connector/contracts";
import type { JsonSchema } from "../json-schema.js";

export interface Descriptor {
  name: string;
  namespace?: string | null;
}

export interface AirbyteStream extends Descriptor {
  json_schema?: JsonSchema;
  supported_sync_modes?: string[];
  source_defined_cursor?: boolean;
  default_cursor_field?: string[];
  source_defined_primary_key?: string[][];
  is_resumable?: boolean;
}

export interface ConfiguredStream {
  stream: AirbyteStream;
  sync_mode: string;
  destination_sync_mode: string;
  cursor_field?: string[] | null;
  primary_key?: string[][] | null;
  generation_id?: number | null;
  minimum_generation_id?: number | null;
  sync_id?: number | null;
}

export interface StreamState {
  stream_descriptor: Descriptor;
  stream_state?: Json;
}

export interface StateMessage {
  type?: "STREAM" | "GLOBAL" | "LEGACY";
  stream?: StreamState;
  global?: { shared_state?: Json; stream_states?: StreamState[] };
  data?: Json;
}

export interface RecordMessage {
  stream: string;
  namespace?: string | null;
  data: SourceRecord;
  emitted_at?: number;
  meta?: { changes?: SourceChange[] };
}

export interface ErrorTrace {
  message?: string;
  internal_message?: string;
  failure_type?: string;
  stream_descriptor?: Descriptor;
}

export interface AirbyteMessage {
  type: string;
  record?: RecordMessage;
  state?: StateMessage;
  log?: { level: string; message: string };
  spec?: { connectionSpecification?: JsonSchema };
  catalog?: { streams: AirbyteStream[] };
  connectionStatus?: { status: string; message?: string };
  control?: { connectorConfig?: { config?: Record<string, Json> } };
  trace?: {
    type: string;
    error?: ErrorTrace;
    stream_status?: { stream_descriptor: Descriptor; status: string };
  };
}

export const DELETE_MARKER = "_ab_cdc_deleted_at";

/**
 * Our name for a stream. The namespace is always part of it, so that a new stream of the same name never changes it.
 */
export function streamName({ name, namespace }: Descriptor): string {
  return namespace ? `${namespace}.${name}` : name;
}

export function descriptorOf({ name, namespace }: Descriptor): Descriptor {
  return namespace ? { name, namespace } : { name };
}
