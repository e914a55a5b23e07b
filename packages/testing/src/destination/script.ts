import {
  type Batch,
  type ColumnType,
  ConnectorError,
  type SourceDefinition,
  type SourceRecord,
  type StreamInfo,
  type StreamRequest,
} from "connector/contracts";
import { z } from "zod";

/** A stream whose records a test writes. Its state is a position in `records`, so it resumes exactly. */
export interface Script extends Partial<Omit<StreamInfo, "fields">> {
  fields: Record<string, ColumnType>;
  records: SourceRecord[];
  /** The stream's part of the configuration. */
  settings?: object;
  /** Records to a checkpoint. Default: all. */
  pageSize?: number;
  /** The read fails once it has checkpointed this many records. */
  failAt?: number;
  extractedAt?: number;
}

export function scriptedSource(scripts: Map<string, Script>): SourceDefinition {
  const script = (stream: string): Script => scripts.get(stream) as Script;
  return {
    name: "script",
    config: z.unknown(),
    open: async () => ({
      identity: async () => "",
      check: async () => {},
      streamNames: async () => [...scripts.keys()],
      async describe(stream) {
        const { fields, primaryKey = [], cursor, deleteMarker } = script(stream);
        const declared = Object.entries(fields).map(([name, type]) => ({ name, type }));
        return { fields: declared, primaryKey, cursor, deleteMarker };
      },
      async *read(requests) {
        for (const request of requests) yield* play(script(request.stream), request);
      },
    }),
  };
}

function* play(script: Script, { stream, state, reread, now }: StreamRequest): Generator<Batch> {
  const { records, pageSize = records.length, failAt, extractedAt, cursor } = script;
  const isWanted = (record: SourceRecord): boolean => {
    const time = Date.parse(record[cursor?.field ?? ""] as string);
    return !reread?.range || (time >= reread.range[0] && time < reread.range[1]);
  };
  const position = cursor?.kind === "window" ? new Date(now).toISOString() : undefined;
  for (let sent = (state as number | null) ?? 0; ; ) {
    if (sent === failAt) throw new ConnectorError("fatal", "the scripted failure");
    if (sent >= records.length) break;
    const page = records.slice(sent, sent + pageSize);
    sent += page.length;
    yield { stream, records: page.filter(isWanted), extractedAt, checkpoints: { [stream]: { state: sent, position } } };
  }
  yield { stream, records: [], completed: [stream] };
}
