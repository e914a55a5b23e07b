import { ConfigError, stringifyJson } from "connector/contracts";
import { Connection, type ConnectionOptions, firstRecords } from "connector/runner";
import type { Output } from "../action.js";
import { showingRequests } from "./show-requests.js";

export function readRecords(common: ConnectionOptions, flags: { limit: number; verbose?: true }): Promise<Output> {
  let opened: Connection | undefined;
  // Logged through the connection, which masks the protected values in a request.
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
