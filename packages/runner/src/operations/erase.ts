import { mkdirSync } from "node:fs";
import { ConnectorError, stringifyJson } from "connector/contracts";
import { forgetErrors } from "connector/project";
import { Connection, type ConnectionOptions } from "../connection.js";
import { archiveFilters } from "../erasure/archived.js";
import { assertKnownField, assertSearchable } from "../erasure/check-field.js";
import { erasureHash, holdsNumbers, plainNumber } from "../erasure/erased-test.js";
import { type Found, findRows } from "../erasure/find.js";
import { type Person, personOf } from "../erasure/person.js";
import { type Target, targetsOf } from "../erasure/targets.js";
import { type Erasure, loadedFields, sameScope } from "../lifecycle/index.js";
import { retrying } from "../run/retrying.js";
import { scrubTables } from "../run/scrub.js";
import { claimWorkspace, sweepWorkspaces } from "../run/workspace.js";
import { commit } from "../tables/commit.js";
import { newId } from "../tables/state-row.js";
import { recorded } from "./recorded.js";

export interface ErasedRows {
  stream: string;
  table: string;
  /** In the live table. */
  rows: number;
  /** In an unfinished refresh, or waiting for `restore`. */
  rowsBeside: number;
}

export interface EraseOptions extends ConnectionOptions {
  /** `FIELD=VALUE`, where the field may be a path such as `from.guid`. */
  where: string;
  /** Called with what has been found. Throw to prevent the erase. */
  confirm?(found: { field: string; streams: ErasedRows[]; archive?: string; outOfReach: string[] }): Promise<void>;
}

export interface EraseResult {
  jobId: string;
  field: string;
  streams: ErasedRows[];
  archivedRecords: number;
  /** Where the values may still be. */
  outOfReach: string[];
}

type Searched = Target & { erasure: Erasure; found: Found };

const OUT_OF_REACH: Record<string, string> = {
  duckdb: "the disk's free space",
  postgres: "Postgres's dead rows until a vacuum, and its WAL, replicas and logs",
  snowflake:
    "Snowflake's Time Travel, Fail-safe and query history, and files that a killed run left in the stage, until that stream's next load",
};

/** Removes the records that have one value from all that a connection has stored, and keeps them out of later loads. */
export function erase(options: EraseOptions): Promise<EraseResult> {
  return Connection.use(options, async (connection) => {
    const person = personOf(connection, options.where);
    // Two at once would each write back what the other took out of the archive.
    const workspace = claimWorkspace(connection, "", "erase");
    if (!workspace) throw new ConnectorError("busy", "another erase is running. Try again when it has finished");
    const salt = newId();
    const search = (): Promise<Searched[]> => searchAll(connection, person, salt);
    const first = await retrying(connection, search);
    const isKnown = ({ table, erasure, found }: Searched): boolean =>
      found.matches.size > 0 || (table.state.table.erasures ?? []).some((each) => sameScope(each, erasure));
    if (!person.isVouchedFor && !first.some(isKnown)) await assertKnownField(connection, first, person);
    const outOfReach = outOfReachOf(connection, first, person);
    const { field } = person;
    const streams = first.map(({ stream, table, found: { rows, rowsBeside } }) => ({
      stream,
      table: table.name,
      rows,
      rowsBeside,
    }));
    await options.confirm?.({ field, streams, archive: connection.settings.archive?.url, outOfReach });

    return recorded(connection, "erase", async (jobId, history) => {
      // The archive goes first, since only the rows can tell which keys are this person's.
      mkdirSync(workspace.directory, { recursive: true, mode: 0o700 });
      const filtersOf = (each: Searched) =>
        archiveFilters(connection, each, each.erasure, each.found, workspace.directory);
      const filters = await retrying(connection, async () => (await Promise.all(first.map(filtersOf))).flat());
      const filterArchive = async (): Promise<void> => {
        for (const filter of filters) await retrying(connection, () => filter.run());
      };
      await filterArchive();
      const { erased, last } = await eraseRows(connection, jobId, first, search);
      await filterArchive();

      forgetErrors(connection.ledger, connection.name);
      for (const { stream } of last) sweepWorkspaces(connection, stream);
      await scrubTables(
        connection,
        jobId,
        last.map(({ table }) => table),
      );
      for (const [index, { stream, rows, rowsBeside }] of erased.entries())
        if (rows + rowsBeside > 0)
          history.recordChange(jobId, stream, {
            removed: rows,
            generation: first[index]?.table.state.table.generation ?? 0,
          });
      const archivedRecords = filters.reduce((sum, { dropped }) => sum + dropped, 0);
      return { jobId, field, streams: erased, archivedRecords, outOfReach };
    });
  });
}

async function searchAll(connection: Connection, person: Person, newSalt: string): Promise<Searched[]> {
  const destination = await connection.destination();
  const targets = await targetsOf(connection);
  for (const target of targets) assertSearchable(connection, target, person);
  const searched: Searched[] = [];
  for (const { stream, table } of targets) {
    const scope = {
      connection: connection.name,
      stream: connection.options.streams?.length ? stream : undefined,
      path: person.path,
    };
    const salt = table.state.table.erasures?.find((each) => sameScope(each, scope))?.salt ?? newSalt;
    const asNumber = holdsNumbers(person.path, loadedFields(table.state.table)) ? plainNumber(person.value) : undefined;
    const texts = new Set([...person.texts, ...(asNumber ? [asNumber] : [])]);
    const erasure = { ...scope, salt, hashes: [...texts].map((text) => erasureHash(salt, text)) };
    searched.push({ stream, table, erasure, found: await findRows(destination, table, person, erasure) });
  }
  return searched;
}

/**
 * The first commit puts the erasure in force, and takes the rows that were found before it. No load adds any after
 * that, so a search that then finds none is the last.
 */
async function eraseRows(
  connection: Connection,
  jobId: string,
  first: Searched[],
  search: () => Promise<Searched[]>,
): Promise<{ erased: ErasedRows[]; last: Searched[] }> {
  const destination = await connection.destination();
  const erased = new Map(
    first.map(({ stream, table }) => [table.name, { stream, table: table.name, rows: 0, rowsBeside: 0 }]),
  );
  const commitTo = async (targets: Target[], searched: Searched[]): Promise<void> => {
    const updates = targets.flatMap(({ table }) => {
      const { erasure, found } = searched.find((each) => each.table.name === table.name) ?? {};
      if (!erasure || !found) return [];
      const matches = new Map([...found.matches].filter(([name]) => table.tables.has(name)));
      return { table, found, transition: table.advance({ kind: "erase", erasure, matches }) };
    });
    const tallies = await commit(destination, jobId, updates);
    for (const { table, found } of updates) {
      const total = erased.get(table.name) ?? { rows: 0, rowsBeside: 0 };
      total.rows += tallies.get(table.name)?.removed ?? found.rows;
      total.rowsBeside += found.rowsBeside;
    }
    for (const { table } of targets) await table.dropLeftovers(destination);
  };
  let due = first;
  for (let round = 1; ; round++) {
    // The tables are read anew for each try, so that a long search cannot make every commit a conflict.
    await retrying(connection, async () => commitTo(await targetsOf(connection), due));
    const last = await retrying(connection, search);
    const isInForce = ({ table, erasure }: Searched): boolean =>
      (table.saved?.table.erasures ?? []).some(({ hashes }) => erasure.hashes.every((hash) => hashes.includes(hash)));
    due = last.filter((each) => each.found.matches.size > 0 || !isInForce(each));
    if (due.length === 0) return { erased: [...erased.values()], last };
    if (round === MOST_ROUNDS)
      throw new ConnectorError(
        "needs-person",
        `The table ${due[0]?.table.name} still has such rows after they were deleted. A trigger or a policy may keep them`,
      );
  }
}

const MOST_ROUNDS = 5;

function outOfReachOf({ settings }: Connection, targets: Target[], { value }: Person): string[] {
  // A number or a few letters would be found in any position.
  const isDistinct = value.length >= 4 && plainNumber(value) === undefined;
  const inPosition = targets.filter(
    ({ table: { state } }) => isDistinct && stringifyJson([state.live, state.intent]).includes(value),
  );
  return [
    "backups",
    "tables built from these, such as dbt models",
    "other connections' tables",
    OUT_OF_REACH[settings.destination.type] ?? "the database's own history and logs",
    ...(settings.archive?.url.startsWith("s3://") ? ["older versions in a versioned bucket"] : []),
    ...inPosition.map(({ stream }) => `the position of ${stream}, which has the value until a sync replaces it`),
  ];
}
