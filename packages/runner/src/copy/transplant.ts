import {
  type Catalog,
  type Column,
  ConfigError,
  DELETED_AT,
  type DestinationTraits,
  type Layout,
  OWN_COLUMN,
  ownColumns,
} from "connector/contracts";
import { assignColumns, liveContents, type Owner, renamedErasures, type State } from "../lifecycle/index.js";
import type { Table } from "../tables/table.js";

/** A table as it would be in another destination, whose rules for names may differ. */
export interface Transplant {
  state: State;
  layout: Layout;
  /** The original's columns, in the order of the copy's spool rows. */
  read: Column[];
}

/** Its cursor is left as it is stored. `existing` is what the target has of a table that was loaded before. */
export function transplant(
  original: Table,
  owner: Required<Owner>,
  existing: Catalog | undefined,
  traits: DestinationTraits,
): Transplant {
  const { table, live } = original.state;
  const catalog = original.tables.get(original.name) as Catalog;
  const assigned = table.columns.filter(({ name, isRetired }) => catalog.has(name) && !isRetired);
  const isOurs = (name: string): boolean =>
    OWN_COLUMN.test(name) || (name === DELETED_AT.name && table.shape.marksDeletes === true);
  const others = [...catalog]
    .filter(([name]) => !isOurs(name) && !assigned.some((column) => column.name === name))
    .map(([name, type]): Column => {
      if (type) return { name, type };
      throw new ConfigError(
        `The column ${name} of ${original.name} has a type that connector cannot copy exactly. Change its type, or drop it`,
      );
    });
  const data = [...assigned, ...others].map(({ name, type }) => ({ name, type }));
  // Taking each column for a field keeps its name wherever the target allows it.
  const names = new Map(assignColumns(data, [], existing, traits).map(({ field, name }) => [field, name]));
  const moved = <Each extends Column>(column: Each): Each => ({
    ...column,
    name: names.get(column.name) ?? column.name,
  });
  const shape = {
    ...table.shape,
    key: table.shape.key.map(moved),
    cursor: table.shape.cursor && moved(table.shape.cursor),
  };
  const formerly = { connection: table.owner?.connection ?? owner.connection, stream: owner.stream };
  return {
    state: {
      table: {
        ...table,
        owner,
        shape,
        columns: assigned.map(moved),
        erasures: renamedErasures(table.erasures, formerly, owner),
      },
      live: { ...live, archived: undefined, beforePause: undefined, contents: liveContents(original.state) },
      intent: null,
    },
    layout: { ...shape, columns: data.map(moved), order: [], isVerbatim: true },
    read: [...data, ...ownColumns(shape)],
  };
}
