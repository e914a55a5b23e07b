import { ConfigError } from "connector/contracts";
import type { Connection } from "../connection.js";
import { assertOwner, isPlaceholder, placeholder } from "../lifecycle/index.js";
import { tableOf } from "../plan.js";
import { tablesOwnedBy } from "../tables/all-states.js";
import { assertNoRival } from "../tables/rivals.js";
import { surveyTables } from "../tables/survey.js";
import { Table, thisMoment } from "../tables/table.js";

export interface Target {
  stream: string;
  table: Table;
}

/** The tables that an erase concerns: those of the selected streams, made or not, and any other of the connection's. */
export async function targetsOf(connection: Connection): Promise<Target[]> {
  const destination = await connection.destination();
  const selected = await connection.selectedStreams();
  const streamOf = new Map(selected.map((stream) => [tableOf(connection, stream, destination.traits), stream]));
  const survey = await surveyTables(destination, [...streamOf.keys()]);
  const isWanted = (stream: string): boolean => !connection.options.streams?.length || selected.includes(stream);
  const owned = await tablesOwnedBy(connection.name, connection.project.connectionNames, destination);
  const others = [...owned].flatMap(([name, { stream }]) => (!survey.has(name) && isWanted(stream) ? name : []));
  const all = [...survey.values(), ...(await surveyTables(destination, others)).values()];

  const targets: Target[] = [];
  for (const surveyed of all) {
    const { name, saved, hasRows } = surveyed;
    const stream = (streamOf.get(name) ?? saved?.table.owner?.stream) as string;
    if (hasRows && (!saved || isPlaceholder(saved)))
      throw new ConfigError(
        `The table ${name} has rows, and connector did not make it, so it cannot erase from it. Adopt it with a sync first, or leave ${stream} out with --stream`,
      );
    const owner = saved?.table.owner;
    if (owner && !owned.has(name)) {
      const wanted = { connection: connection.name, source: await connection.sourceIdentity(), stream };
      assertOwner(name, owner, { owner: wanted, spell: connection.spell });
      await assertNoRival(connection, [name]);
    }
    targets.push({ stream, table: new Table(name, surveyed, saved ?? placeholder(thisMoment())) });
  }
  return targets;
}
