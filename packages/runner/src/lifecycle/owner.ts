import { isDeepStrictEqual } from "node:util";
import { ConfigError } from "connector/contracts";
import { z } from "zod";
import { Connection } from "../connection.js";
import { tableOf } from "../plan.js";
import type { Owner } from "./state.js";

const APART = "Give one of them a table_prefix, or the stream a target_table";

/** Refuses a table that holds the rows of another connection, source or stream. */
export function assertOwner(connection: Connection, table: string, owner: Owner | null, wanted: Required<Owner>): void {
  if (!owner) return;
  if (owner.connection !== undefined && owner.connection !== wanted.connection) {
    const rename = connection.spell(`rename --from-connection ${owner.connection}`);
    throw new ConfigError(
      `The table ${table} belongs to the connection ${owner.connection}, not to ${wanted.connection}. ${APART}. If the connection was only renamed, or is to take the table over, run ${rename}`,
    );
  }
  if (owner.source === wanted.source && owner.stream === wanted.stream) return;
  const rename = connection.spell(`rename --stream ${wanted.stream} --from-table ${table}`);
  throw new ConfigError(
    `The table ${table} holds ${owner.stream} from ${owner.source}, not ${wanted.stream} from ${wanted.source}. Give this stream another target_table` +
      (owner.source === wanted.source ? `. If the stream was only renamed, run ${rename}` : ""),
  );
}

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
