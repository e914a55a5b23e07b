import { mkdirSync } from "node:fs";
import { ConnectorError } from "connector/contracts";
import { forgetErrors } from "connector/project";
import { Connection, type ConnectionOptions } from "../connection.js";
import { archiveFilters } from "../erasure/archived.js";
import { assertKnownField } from "../erasure/check-field.js";
import { type ErasedRows, eraseRows, type Searched, searchAll } from "../erasure/erase-rows.js";
import { outOfReachOf } from "../erasure/out-of-reach.js";
import { personOf } from "../erasure/person.js";
import { assertInNoPosition } from "../erasure/positions.js";
import { sameScope } from "../lifecycle/index.js";
import { retrying } from "../run/retrying.js";
import { scrubTables } from "../run/scrub.js";
import { claimWorkspace, sweepWorkspaces } from "../run/workspace.js";
import { newId } from "../tables/state-row.js";
import { recorded } from "./recorded.js";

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
      const { erased, last } = await eraseRows(connection, jobId, person, first, search);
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
      assertInNoPosition(last, person);
      const archivedRecords = filters.reduce((sum, { dropped }) => sum + dropped, 0);
      return { jobId, field, streams: erased, archivedRecords, outOfReach };
    });
  });
}
