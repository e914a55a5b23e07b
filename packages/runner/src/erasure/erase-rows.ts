import { ConnectorError } from "connector/contracts";
import type { Connection } from "../connection.js";
import { type Erasure, hasErasure, loadedFields, sameScope } from "../lifecycle/index.js";
import { retrying } from "../run/retrying.js";
import { commit } from "../tables/commit.js";
import { assertSearchable } from "./check-field.js";
import { erasureHash, holdsNumbers, plainNumber } from "./erased-test.js";
import { type Found, findRows } from "./find.js";
import type { Person } from "./person.js";
import { sealerFor } from "./positions.js";
import { type Target, targetsOf } from "./targets.js";

export interface ErasedRows {
  stream: string;
  table: string;
  /** In the live table. */
  rows: number;
  /** In an unfinished refresh, or waiting for `restore`. */
  rowsBeside: number;
}

export type Searched = Target & { erasure: Erasure; found: Found };

const MOST_ROUNDS = 5;

export async function searchAll(connection: Connection, person: Person, newSalt: string): Promise<Searched[]> {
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
export async function eraseRows(
  connection: Connection,
  jobId: string,
  person: Person,
  first: Searched[],
  search: () => Promise<Searched[]>,
): Promise<{ erased: ErasedRows[]; last: Searched[] }> {
  const destination = await connection.destination();
  const erased = new Map(
    first.map(({ stream, table }) => [table.name, { stream, table: table.name, rows: 0, rowsBeside: 0 }]),
  );
  const commitTo = async (targets: Target[], searched: Searched[]): Promise<void> => {
    const updates = targets.flatMap((target) => {
      const { table } = target;
      const { erasure, found } = searched.find((each) => each.table.name === table.name) ?? {};
      if (!erasure || !found) return [];
      const matches = new Map([...found.matches].filter(([name]) => table.tables.has(name)));
      return {
        table,
        found,
        transition: table.advance({ kind: "erase", erasure, matches, seal: sealerFor(connection, target, person) }),
      };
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
    due = last.filter(({ table, erasure, found }) => found.matches.size > 0 || !hasErasure(table.saved, erasure));
    if (due.length === 0) return { erased: [...erased.values()], last };
    if (round === MOST_ROUNDS)
      throw new ConnectorError(
        "needs-person",
        `The table ${due[0]?.table.name} still has such rows after they were deleted. A trigger or a policy may keep them`,
      );
  }
}
