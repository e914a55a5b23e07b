import type { Connection } from "../connection.js";
import { tryUnseal } from "../privacy/sealed-state.js";
import { storedStreams } from "../tables/stored-streams.js";

/** Whether the connection's streams have one state between them, and so commit and refresh as a group. */
export async function sharesState(connection: Connection): Promise<boolean> {
  const source = await connection.source();
  if (!source.sharesState) return false;
  const stored = await storedStreams(connection, await connection.configuredStreams());
  const cursors = stored
    .flatMap(({ table }) => [table?.state.live.cursor ?? null, table?.state.intent?.cursor ?? null])
    .map((cursor) => tryUnseal(connection, cursor));
  // A cursor that cannot be decrypted may be a shared one.
  return !cursors.every((cursor) => cursor !== undefined) || source.sharesState(cursors);
}
