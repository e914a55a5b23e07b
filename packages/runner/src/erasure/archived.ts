import type { ArchiveFilter } from "connector/archive";
import { type Json, parseJson, type SourceRecord, stringifyJson } from "connector/contracts";
import type { Connection } from "../connection.js";
import { type Erasure, loadedFields } from "../lifecycle/index.js";
import { openArchive } from "../open-archive.js";
import { erasedTest, plainText, type RecordTest } from "./erased-test.js";
import type { Found } from "./find.js";
import type { Target } from "./targets.js";

const keyText = (values: unknown[]): string =>
  stringifyJson(values.map((value) => ((value ?? null) === null ? null : plainText(value))));

/** Filters for a stream's files, under each name that it has had. They drop the found rows' earlier versions too. */
export async function archiveFilters(
  connection: Connection,
  { stream, table }: Target,
  erasure: Erasure,
  { matches }: Found,
  directory: string,
): Promise<ArchiveFilter[]> {
  if (!connection.settings.archive) return [];
  const { live, intent, table: state } = table.state;
  const key = state.shape.key.map(({ name }) => state.columns.find((column) => column.name === name)?.field as string);
  const found = state.shape.write === "append" || key.length === 0 ? undefined : matches.get(table.name);
  const keys: Json[][] = found ? await (await connection.destination()).matchingKeys(table, found) : [];
  const erasedKeys = new Set(keys.filter((values) => values.some((value) => value !== null)).map(keyText));
  const hasValue = erasedTest([erasure], loadedFields(state)) as RecordTest;
  const isErased = (line: string): boolean => {
    const record = parseJson(line) as SourceRecord;
    return hasValue(record) || (erasedKeys.size > 0 && erasedKeys.has(keyText(key.map((field) => record[field]))));
  };
  // Otherwise a later run would publish it, with the counts that it had.
  for (const manifest of [live.archived, intent?.archived])
    if (manifest) await openArchive(connection)?.repair(manifest);
  return [{ connection: state.owner?.connection ?? connection.name, stream }, ...(state.formerNames ?? [])].flatMap(
    (names) => openArchive(connection, names.connection)?.filter(names.stream, isErased, directory) ?? [],
  );
}
