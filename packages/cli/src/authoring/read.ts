import { ConfigError, type SourceRecord, stringifyJson } from "connector/contracts";
import { Connection, type ConnectionOptions, planPrivacy, readProtected } from "connector/runner";
import type { Output } from "../action.js";
import { showingRequests } from "./show-requests.js";

export function readRecords(common: ConnectionOptions, flags: { limit: number; verbose?: true }): Promise<Output> {
  let opened: Connection | undefined;
  // Through the connection, which masks the protected values in a request.
  const options = showingRequests(common, flags.verbose, (message) => opened?.log(message));
  return Connection.use(options, async (connection) => {
    opened = connection;
    const streams = await askedStreams(connection);
    const [stream] = streams;
    if (stream === undefined || streams.length > 1)
      throw new ConfigError(`Name one stream with --stream: ${streams.join(", ")}`);
    const records = await firstRecords(connection, stream, flags.limit);
    if (records.length === 0) connection.log("there are no records", stream);
    return { data: records, lines: () => records.map((record) => stringifyJson(record)) };
  });
}

/** The configured streams, or any of the source's that the command names. */
export async function askedStreams(connection: Connection): Promise<string[]> {
  if (!connection.options.streams?.length) return connection.configuredStreams();
  return connection.choose(await (await connection.source()).streamNames());
}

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
