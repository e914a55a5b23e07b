import { randomUUID } from "node:crypto";
import { ConfigError } from "connector/contracts";
import { JobHistory } from "connector/project";
import { Connection, type ConnectionOptions } from "../connection.js";
import { hasLoaded, type Owner, type State, workTablesOf } from "../lifecycle/index.js";
import { tableOf } from "../plan.js";
import { retrying } from "../run/retrying.js";
import { tableName } from "../table-names.js";
import { commit, type Update } from "../tables/commit.js";
import { tablesBeside } from "../tables/rivals.js";
import { type Surveyed, surveyTables } from "../tables/survey.js";
import { Table } from "../tables/table.js";

export interface RenameOptions extends ConnectionOptions {
  /** What the connection was called. */
  fromConnection?: string;
  /** What the table of the one named stream was called. */
  fromTable?: string;
}

export interface RenameResult {
  /** Those that were renamed now. */
  streams: { stream: string; table: string; from: { connection: string; stream: string; table: string } }[];
}

interface Move {
  stream: string;
  from: Surveyed & { saved: State };
  to: Surveyed;
  formerly: { connection: string; stream: string };
}

/** Follows a rename in the configuration. Rows, position and any unfinished refresh stay, and nothing is read. */
export function rename(options: RenameOptions): Promise<RenameResult> {
  return Connection.use(options, async (connection) => {
    if (options.fromConnection === undefined && options.fromTable === undefined)
      throw new ConfigError("Say what was renamed, with --from-connection OLD or --from-table OLD");
    const streams = await connection.selectedStreams();
    if (options.fromTable !== undefined && streams.length !== 1)
      throw new ConfigError(`--from-table goes with one stream. Name it with --stream: ${streams.join(", ")}`);
    const moves = await retrying(connection, async () => {
      const planned = await planMoves(connection, streams, options);
      await carryOut(connection, planned);
      return planned;
    });
    const history = new JobHistory(connection.ledger, connection.name);
    for (const { stream, formerly } of moves) history.takeOver(formerly, stream);
    return {
      streams: moves.map(({ stream, from, to, formerly }) => ({
        stream,
        table: to.name,
        from: { ...formerly, table: from.name },
      })),
    };
  });
}

async function planMoves(connection: Connection, streams: string[], options: RenameOptions): Promise<Move[]> {
  const destination = await connection.destination();
  const { fromConnection = connection.name, fromTable } = options;
  const newName = (stream: string): string => tableOf(connection, stream, destination.traits);
  const oldName = (stream: string): string =>
    fromTable === undefined ? newName(stream) : tableName(fromTable, destination.traits);
  const survey = await surveyTables(destination, [
    ...new Set(streams.flatMap((each) => [oldName(each), newName(each)])),
  ]);
  const identity = await connection.sourceIdentity();

  const moves: Move[] = [];
  let isDone = false;
  for (const stream of streams) {
    const [from, to] = [oldName(stream), newName(stream)].map((name) => survey.get(name)) as [Surveyed, Surveyed];
    const { saved } = from;
    const isInPlace = (owner?: Owner | null): boolean =>
      owner?.connection === connection.name && owner.source === identity && owner.stream === stream;
    const owner = saved?.table.owner;
    if (!saved || !owner || (from === to && isInPlace(owner))) {
      isDone ||= saved !== undefined && isInPlace(to.saved?.table.owner);
      continue;
    }
    const move = {
      stream,
      from: { ...from, saved },
      to,
      formerly: { connection: fromConnection, stream: owner.stream },
    };
    await assertSameData(connection, move, owner, identity, fromTable !== undefined);
    await assertAbandoned(connection, move);
    assertVacant(move);
    moves.push(move);
  }
  if (moves.length === 0 && !isDone)
    throw new ConfigError(`${fromConnection} has loaded no table called ${streams.map(oldName).join(" or ")} here`);
  return moves;
}

async function assertSameData(
  connection: Connection,
  { stream, from, formerly }: Move,
  owner: Owner,
  identity: string,
  mayBeOtherStream: boolean,
): Promise<void> {
  if ((owner.connection ?? formerly.connection) !== formerly.connection)
    throw new ConfigError(
      `The table ${from.name} belongs to the connection ${owner.connection}, not to ${formerly.connection}`,
    );
  const earlier = connection.identityIn(formerly.connection, identity);
  // A stream that the source still has was not renamed, and its position would mean nothing to another.
  const isRenamed = mayBeOtherStream && !(await (await connection.source()).streamNames()).includes(owner.stream);
  if (![identity, earlier].includes(owner.source) || (owner.stream !== stream && !isRenamed))
    throw new ConfigError(
      `The table ${from.name} holds ${owner.stream} from ${owner.source}, not ${stream} from ${identity}`,
    );
}

async function assertAbandoned(connection: Connection, { from, formerly }: Move): Promise<void> {
  const isOther =
    formerly.connection !== connection.name && connection.project.connectionNames.includes(formerly.connection);
  if (isOther && (await tablesBeside(connection, formerly.connection)).includes(from.name))
    throw new ConfigError(
      `The connection ${formerly.connection} is still in the configuration, and loads the table ${from.name}`,
    );
}

/** The table itself may have its new name already, from a rename that was interrupted or done by hand. */
function assertVacant({ from, to }: Move): void {
  if (from.name === to.name) return;
  const existing = to.tables.get(to.name);
  const isMoved = !from.tables.has(from.name) && existing?.has("_generation_id") && !(to.saved && hasLoaded(to.saved));
  if (existing && !isMoved)
    throw new ConfigError(
      `The table ${to.name} exists, so ${from.name} cannot take its name. Drop the one whose rows you do not need: ${from.name} may have rows that the source no longer has`,
    );
}

/** Tables first, since not every database renames inside a transaction. A sync in between refuses what it finds. */
async function carryOut(connection: Connection, moves: Move[]): Promise<void> {
  const destination = await connection.destination();
  const updates: Update[] = [];
  for (const { stream, from, to, formerly } of moves) {
    const { saved } = from;
    const [left, taken] = [new Table(from.name, from, saved), new Table(to.name, to, saved)];
    if (from.name !== to.name) {
      const names = [from, to].map(({ name }) => [name, ...workTablesOf(name, saved)]) as [string[], string[]];
      for (const [index, name] of names[0].entries())
        if (from.tables.has(name)) await destination.renameTable(name, names[1][index] as string, left.layout);
      updates.push({ table: left, transition: left.advance({ kind: "release" }) });
    }
    const owner = { connection: connection.name, source: await connection.sourceIdentity(), stream };
    updates.push({ table: taken, transition: taken.advance({ kind: "rename", owner, formerly }) });
  }
  await commit(destination, randomUUID(), updates);
}
