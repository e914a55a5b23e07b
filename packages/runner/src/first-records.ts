import type { SourceRecord } from "connector/contracts";
import type { Connection } from "./connection.js";
import { planPrivacy } from "./privacy/plan-privacy.js";
import { readProtected } from "./privacy/read-protected.js";

/** Reads from the start of a stream, under its privacy settings, and stores no position. */
export async function firstRecords(connection: Connection, stream: string, limit: number): Promise<SourceRecord[]> {
  const request = { stream, state: null, incremental: true, now: Date.now(), overlap: 0, buffer: 0 };
  const [source, info] = [await connection.source(), await connection.describe(stream)];
  const privacy = planPrivacy(connection, stream, connection.streamSettings(stream), info, { key: [], ordering: [] });
  const plan = { privacy, isPartitioned: info.isPartitioned };
  const records: SourceRecord[] = [];
  for await (const batch of readProtected(connection, source, [{ request, plan }], connection.signal)) {
    for (const record of batch.records) if (records.push(record) === limit) return records;
  }
  return records;
}
