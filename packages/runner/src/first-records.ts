import type { SourceRecord } from "connector/contracts";
import type { Connection } from "./connection.js";
import { planRows } from "./plan.js";
import { readProtected } from "./privacy/read-protected.js";
import { protects } from "./privacy/stream-privacy.js";

/** Reads from the start of a stream, under its privacy settings, and stores no position. */
export async function firstRecords(connection: Connection, stream: string, limit: number): Promise<SourceRecord[]> {
  const request = { stream, state: null, incremental: true, now: Date.now(), overlap: 0, buffer: 0 };
  const [source, info] = [await connection.source(), await connection.describe(stream)];
  const settings = connection.streamSettings(stream);
  // Planned as for a sync, since the key and the cursor decide which spellings of a path are protected.
  const privacy = protects(settings) ? planRows(connection, stream, info, settings).privacy : undefined;
  const plan = { privacy, isPartitioned: info.isPartitioned };
  const records: SourceRecord[] = [];
  for await (const batch of readProtected(connection, source, [{ request, plan }], connection.signal)) {
    for (const record of batch.records) if (records.push(record) === limit) return records;
  }
  return records;
}
