import { randomUUID } from "node:crypto";
import { type Column, ConnectorError, describeError, failureKind, type Json, type Layout } from "connector/contracts";
import { Connection, type ConnectionOptions } from "../connection.js";
import { assertUsable, assignColumns, type Findings, type Work } from "../lifecycle/index.js";
import { openArchive } from "../open-archive.js";
import { checkStreams, planStream, tableOf } from "../plan.js";
import type { StreamPlan } from "../stream-plan.js";
import { type Opener, openTables, planWork } from "../tables/open-tables.js";
import { surveyTables } from "../tables/survey.js";
import type { Table } from "../tables/table.js";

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
async function planEach<Planned>(
  connection: Connection,
  streams: string[],
  plan: (stream: string) => Promise<Planned>,
  notes: string[] = [],
): Promise<Planned[]> {
  await checkStreams(connection, (await connection.destination()).traits);
  const plans: Planned[] = [];
  for (const stream of streams) {
    try {
      plans.push(await plan(stream));
    } catch (error) {
      if (failureKind(error) !== "unavailable") throw error;
      notes.push(`${stream} is skipped: ${describeError(error)}`);
    }
  }
  return plans;
}

/** The selected streams as a sync would open them. It throws where that sync would refuse one. */
export async function openForSync(
  connection: Connection,
  timing: Pick<Opener, "margins" | "asOf">,
  skipped?: string[],
): Promise<{ table: Table; work: Work; findings: Findings }[]> {
  const [source, destination] = [await connection.source(), await connection.destination()];
  const streams = await connection.selectedStreams();
  const nameOf = (stream: string): string => tableOf(connection, stream, destination.traits);
  const survey = await surveyTables(destination, streams.map(nameOf));
  const identity = await connection.sourceIdentity();
  const job: Opener = { id: randomUUID(), connection, source, destination, identity, startedAt: Date.now(), ...timing };
  const planOf = (stream: string) => planWork(job, stream, { kind: "sync" }, survey);
  const planned = await planEach(connection, streams, planOf, skipped);
  const works = planned.map(({ work }) => work);
  return (await openTables(job, works, survey)).map(({ table, findings }, index) => {
    const { work, notes } = planned[index] as (typeof planned)[number];
    assertUsable(table, work.goal, findings);
    return { table, work, findings: { ...findings, notes: [...notes, ...findings.notes] } };
  });
}

/** Tests the configuration, the source and the destination, and throws at the first that fails. */
export function check(options: ConnectionOptions): Promise<CheckResult> {
  return Connection.use(options, async (connection) => {
    const [source, destination] = [await connection.source(), await connection.destination()];
    const notes: string[] = [];
    const side = (name: string, test?: Promise<void>): Promise<void> | undefined =>
      test?.catch((error: unknown) => {
        throw new ConnectorError(
          failureKind(error),
          `The ${name} failed its check: ${connection.mask.apply(describeError(error))}`,
          { cause: connection.mask.applyTo(error) },
        );
      });
    await side("source", source.check());
    const tables = (await connection.selectedStreams()).map((stream) =>
      tableOf(connection, stream, destination.traits),
    );
    await side("destination", destination.check(tables));
    await side("archive", openArchive(connection)?.check());
    const opened = await openForSync(connection, { margins: {} }, notes);
    for (const { work, findings } of opened)
      notes.push(...findings.notes.map((note) => `at the next sync of ${work.plan.stream}, ${note}`));
    const plans = opened.map(({ work }) => work.plan);
    const historical = plans.filter(({ strategy }) => strategy === "historical").map(({ stream }) => stream);
    if (historical.length > 0) {
      notes.push(
        `historical (${historical.join(", ")}) keeps every version of a record, so it costs more to keep and to query; filter on _is_current`,
      );
    }
    return {
      connection: connection.name,
      source: await connection.sourceIdentity(),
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
    const streams = connection.choose(await (await connection.source()).streamNames());
    const plans = await planEach(connection, streams, async (stream) =>
      planStream(connection, stream, await connection.describe(stream), traits),
    );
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
