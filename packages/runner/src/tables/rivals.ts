import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { Connection } from "../connection.js";
import { APART } from "../lifecycle/index.js";
import { tableOf } from "../plan.js";

/** Refuses tables that another connection of the configuration loads too. For those that no connection owns yet. */
export async function assertNoRival(connection: Connection, tables: string[]): Promise<void> {
  for (const name of tables.length > 0 ? connection.project.connectionNames : []) {
    const theirs = name === connection.name ? [] : await tablesBeside(connection, name);
    const shared = tables.find((table) => theirs.includes(table));
    if (shared !== undefined)
      throw connection.error([], `${connection.name} and ${name} would both load the table ${shared}. ${APART}`);
  }
}

/** The tables that another connection loads in this one's destination, as far as the configuration shows. */
export async function tablesBeside(connection: Connection, name: string): Promise<string[]> {
  const { traits } = await connection.destination();
  const destinationOf = ({ project, name }: Connection): unknown =>
    project.file.read(["connections", name, "destination"], z.looseObject({ type: z.string().default("duckdb") }));
  const options = { ...connection.options, connection: name, streams: undefined, onEvent: undefined };
  // A connection that cannot be opened here is still refused by the state, when it runs.
  return Connection.use(options, async (other) => {
    const { streams, source } = other.settings;
    // Only a source like this one is opened for its streams' names, and no program is started for them.
    const isKnown = streams || (source.type === connection.settings.source.type && !source.command);
    if (!isKnown || !isDeepStrictEqual(destinationOf(other), destinationOf(connection))) return [];
    return (await other.configuredStreams()).map((stream) => tableOf(other, stream, traits));
  }).catch(() => []);
}
