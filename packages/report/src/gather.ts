import { describeError } from "connector/contracts";
import { Project } from "connector/project";
import { Connection, type ConnectionOptions, generations, history } from "connector/runner";
import { Agenda, explain } from "connector/scheduler";
import { type Period, type Run, runsOf } from "./runs.js";
import { type Status, status } from "./status.js";
import { describeStreams, type StreamReport } from "./streams.js";

export interface ConnectionReport {
  name: string;
  /** The types of its source and destination. */
  sourceToDestination?: string;
  /** Why some of it could not be read. */
  problems: string[];
  /** Shorter than was asked for if `isCut`, as there were too many runs to show. */
  period: Period;
  isCut: boolean;
  streams: StreamReport[];
  runs: Run[];
  requests: Status["requests"];
}

const MOST_RUNS = 1500;
const MOST_ATTEMPTS = 50_000;
const STREAMS_IF_UNKNOWN = 100;

/** Reads the named connection or, with no name, all. */
export async function gather(options: ConnectionOptions, period: Period): Promise<ConnectionReport[]> {
  const project = new Project(options.config);
  // A mistyped stream fails the command, whereas a connection that is down is only noted in the page.
  if (options.streams) await Connection.use(options, (connection) => connection.selectedStreams());
  const isAll = options.connection === undefined && project.connectionNames.length > 0;
  const reports: ConnectionReport[] = [];
  // One at a time, since connections may share a DuckDB file.
  for (const name of isAll ? project.connectionNames : [project.connectionName(options.connection)])
    reports.push(await gatherConnection({ ...options, connection: name }, period));
  return reports;
}

async function gatherConnection(
  options: ConnectionOptions & { connection: string },
  asked: Period,
): Promise<ConnectionReport> {
  const { config, connection: name } = options;
  const problems = new Set<string>();
  const orNote = <Result>(reading: Promise<Result>): Promise<Result | undefined> =>
    reading.catch((error: unknown) => void problems.add(describeError(error)));

  const connection = await orNote(Connection.use(options, async (opened) => opened));
  const current = await orNote(status(options));
  const tables = current && (await orNote(generations(options)));
  const limit = Math.min(MOST_RUNS, Math.ceil(MOST_ATTEMPTS / (current?.streams.length || STREAMS_IF_UNKNOWN)));
  const jobs = await orNote(history({ ...options, limit: limit + 1 }));
  const agenda = await orNote(Agenda.read(config));
  const schedules = await orNote(explain({ config, connection: name, limit: limit + 1 }));

  const recent = runsOf(jobs ?? [], schedules ?? []).filter(({ at }) => at >= asked.from);
  const runs = recent.slice(0, limit);
  const isCut = recent.length > limit;
  const period = { ...asked, from: isCut ? (runs.at(-1)?.at ?? asked.from) : asked.from };
  return {
    name,
    sourceToDestination: connection && `${connection.settings.source.type} → ${connection.settings.destination.type}`,
    problems: [...problems],
    period,
    isCut,
    streams: connection && current ? describeStreams({ connection, current, tables, agenda, runs, period }) : [],
    runs,
    requests: current?.requests ?? [],
  };
}
