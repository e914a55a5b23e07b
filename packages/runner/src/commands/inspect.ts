import { type Column, ConnectorError, describeError, failureKind, type Json, type Layout } from "connector/core";
import { Connection, type ConnectionOptions } from "../connection.js";
import { openArchive } from "../open-archive.js";
import { checkStreams, planStream, type StreamPlan } from "../plan.js";
import { assignColumns } from "../tables/assign-columns.js";
import { openTables } from "../tables/open-tables.js";
import { assertShape } from "./intents.js";

export interface CheckResult {
  connection: string;
  source: string;
  destination: string;
  streams: string[];
  notes: string[];
}

export interface DiscoveredStream {
  stream: string;
  configured: boolean;
  table: string;
  loadStrategy: StreamPlan["strategy"];
  write: Layout["write"];
  key: string[];
  cursor: string | null;
  columns: (Column & { field: string })[];
}

/** The plans of the given streams, leaving out those that the account lacks. */
export async function planStreams(
  connection: Connection,
  streams: string[],
  notes: string[] = [],
): Promise<StreamPlan[]> {
  const { traits } = await connection.destination();
  await checkStreams(connection, traits);
  const plans: StreamPlan[] = [];
  for (const stream of streams) {
    try {
      plans.push(planStream(connection, stream, await connection.describe(stream), traits));
    } catch (error) {
      if (failureKind(error) !== "unavailable") throw error;
      notes.push(`${stream} is skipped: ${describeError(error)}`);
    }
  }
  return plans;
}

/** Tests the configuration, the source and the destination, and throws at the first that fails. */
export function check(options: ConnectionOptions): Promise<CheckResult> {
  return Connection.use(options, async (connection) => {
    const [source, destination] = [await connection.source(), await connection.destination()];
    const notes: string[] = [];
    const side = (name: string, test?: Promise<void>): Promise<void> | undefined =>
      test?.catch((error: unknown) => {
        throw new ConnectorError(failureKind(error), `The ${name} failed its check: ${describeError(error)}`);
      });
    await side("source", source.check());
    const plans = await planStreams(connection, await connection.selectedStreams(), notes);
    await side("destination", destination.check(plans.map(({ table }) => table)));
    await side("archive", openArchive(connection)?.check());
    const identity = await connection.sourceIdentity();
    for (const [index, { table }] of (await openTables({ destination, identity, id: "" }, plans)).entries()) {
      const plan = plans[index] as StreamPlan;
      assertShape({ table, plan }, plan.strategy === "full_refresh");
    }
    const historical = plans.filter(({ strategy }) => strategy === "historical").map(({ stream }) => stream);
    if (historical.length > 0) {
      notes.push(
        `historical (${historical.join(", ")}) keeps every version of a record, so it costs more to keep and to query; filter on _is_current`,
      );
    }
    return {
      connection: connection.name,
      source: identity,
      destination: connection.settings.destination.type,
      streams: plans.map(({ stream }) => stream),
      notes,
    };
  });
}

/** All of the source's streams, configured or not, as they would be loaded into new tables. */
export function discover(options: ConnectionOptions): Promise<DiscoveredStream[]> {
  return Connection.use(options, async (connection) => {
    const { traits } = await connection.destination();
    const configured = await connection.configuredStreams();
    const plans = await planStreams(connection, connection.choose(await (await connection.source()).streamNames()));
    return plans.map(({ stream, table, strategy, write, key, cursorField, fields }) => {
      const assigned = new Map(assignColumns(fields, [], undefined, traits).map((column) => [column.field, column]));
      const columns = fields.flatMap(({ name }) => assigned.get(name) ?? []);
      return {
        stream,
        configured: configured.includes(stream),
        table,
        loadStrategy: strategy,
        write,
        key,
        cursor: cursorField ?? null,
        columns,
      };
    });
  });
}

/** Runs a read query in the destination. */
export function query(options: ConnectionOptions & { sql: string }): Promise<{ columns: string[]; rows: Json[][] }> {
  return Connection.use(options, async (connection) => (await connection.destination()).query(options.sql));
}
