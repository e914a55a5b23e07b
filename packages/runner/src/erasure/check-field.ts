import { type Catalog, ConfigError, failureKind } from "connector/contracts";
import { suggest } from "connector/project";
import type { Connection } from "../connection.js";
import { saltFingerprint } from "../lifecycle/index.js";
import { joinedPath, pathTouches } from "../privacy/names.js";
import { resolvePath } from "../privacy/resolve-path.js";
import { saltOf } from "../privacy/salt.js";
import { pathVisitor } from "../rows/privacy.js";
import { itemsOf } from "./erased-test.js";
import type { Person } from "./person.js";
import { holdersOf } from "./stored-values.js";
import type { Target } from "./targets.js";

// An erase that could not have found anyone must not look like one that found nobody.

const SAMPLES = 1000;
const NO_ONES_TYPES = ["boolean", "date", "timestamp", "local_timestamp"];

/** Refuses a field whose stored values do not show whose rows they are. */
export function assertSearchable(connection: Connection, { stream, table }: Target, { field, path }: Person): void {
  const { contract, columns } = table.state.table;
  if (!table.hasRows) return;
  const covering = (paths: string[][] = []): string[][] =>
    paths.filter((each) => joinedPath(path.slice(0, each.length)) === joinedPath(each));
  const [excluded, hashed] = [covering(contract?.privacy.excluded), covering(contract?.privacy.hashed)];
  const type = columns.findLast((column) => pathTouches(path, column.field))?.type;
  const ways = "Erase by another field, or name the other streams with --stream";
  if (excluded.length > 0 || hashed.some((each) => joinedPath(each) !== joinedPath(path)))
    throw new ConfigError(
      `The rows of ${stream} do not have ${field}, which its privacy settings leave out or hide. ${ways}`,
    );
  if (type && NO_ONES_TYPES.includes(type))
    throw new ConfigError(`In ${stream}, ${field} is a ${type}, and erase takes only text or a number. ${ways}`);
  if (hashed.length > 0 && contract?.privacy.salt !== saltFingerprint(saltOf(connection)))
    throw connection.error(
      ["hash_salt"],
      `${field} of ${stream} was hashed with another hash_salt, so its rows cannot be found. Set that one again`,
    );
}

/** Refuses a field that no row has, and that the source does not declare for a table without rows. */
export async function assertKnownField(connection: Connection, targets: Target[], person: Person): Promise<void> {
  for (const target of targets.toSorted((a, b) => Number(b.table.hasRows) - Number(a.table.hasRows)))
    if (await (target.table.hasRows ? someRowHas : sourceDeclares)(connection, target, person)) return;
  const fields = targets.flatMap(({ table }) => table.state.table.fields);
  const isNested = fields.some((field) => pathTouches(person.path, field));
  const advice =
    isNested || fields.length === 0
      ? ""
      : ` ${suggest(person.path[0] as string, [...new Set(fields)]).replace(/[^?.]$/, "$&.")}`;
  throw new ConfigError(
    `No row of ${connection.name} has the field ${person.field}, so nothing was erased.${advice} If it is right as it is, end it with "?"`,
  );
}

async function someRowHas(connection: Connection, { table }: Target, { path }: Person): Promise<boolean> {
  const destination = await connection.destination();
  let isFound = false;
  const visit = pathVisitor(path, (value) => {
    // A whole object equals no value.
    isFound ||= itemsOf(value).length > 0;
  });
  for (const { column, field, recordsOf } of holdersOf(
    path,
    table.state.table,
    table.tables.get(table.name) as Catalog,
  )) {
    const isWhole = field !== undefined && joinedPath([field]) === joinedPath(path);
    if (isWhole && column.type !== "json") return true;
    if (column.type !== "json" && column.type !== "string") continue;
    const texts = [isWhole ? "" : (path.at(-1) as string)];
    await destination.search(table.name, { column, texts }, (text) => recordsOf(text).forEach(visit), SAMPLES);
  }
  return isFound;
}

async function sourceDeclares(connection: Connection, { stream }: Target, { field, path }: Person): Promise<boolean> {
  if (!(await (await connection.source()).streamNames()).includes(stream)) return false;
  const info = await connection
    .describe(stream)
    .catch((error: unknown) => (failureKind(error) === "unavailable" ? undefined : Promise.reject(error)));
  return Boolean(info?.fields.some(({ name }) => pathTouches(path, name)) && !resolvePath(field, info, []).fault);
}
