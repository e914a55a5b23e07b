import { ConfigError, type GenerationSummary } from "connector/contracts";
import { suggest } from "connector/project";
import { isoTime } from "connector/time";
import { Connection, type ConnectionOptions } from "../connection.js";
import { type CompletedGeneration, unfinishedRetain } from "../lifecycle/index.js";
import { storedStreams } from "../tables/stored-streams.js";
import type { Table } from "../tables/table.js";

export interface Generation extends GenerationSummary {
  /** False while its refresh is unfinished, and for good if that was abandoned. */
  complete: boolean;
  madeBy: CompletedGeneration["madeBy"] | null;
  jobId: string | null;
  finishedAt: string | null;
  /** For a deduplicated stream: the table's rows when this generation's refresh began. */
  rowsBefore: number | null;
}

export interface StreamGenerations {
  stream: string;
  table: string;
  generations: Generation[];
}

const SUMMABLE = ["integer", "big_integer", "number", "decimal"];

export async function loadedTables(connection: Connection): Promise<{ stream: string; table: Table }[]> {
  return (await storedStreams(connection)).flatMap(({ stream, table }) =>
    table?.tables.has(table.name) ? [{ stream, table }] : [],
  );
}

/** Rows, cursor range and sums of each generation in the live tables. */
export function generations(options: ConnectionOptions & { sum?: string[] }): Promise<StreamGenerations[]> {
  return Connection.use(options, async (connection) => {
    const destination = await connection.destination();
    const loaded = await loadedTables(connection);
    const summable = (table: Table, wanted: string): string | undefined =>
      table.state.table.columns.findLast(
        ({ field, name, type }) =>
          SUMMABLE.includes(type) && (name === wanted.toLowerCase() || field.toLowerCase() === wanted.toLowerCase()),
      )?.name;
    for (const wanted of options.sum ?? []) {
      if (loaded.length === 0 || loaded.some(({ table }) => summable(table, wanted))) continue;
      const numeric = loaded.flatMap(({ table }) =>
        table.state.table.columns.filter(({ type }) => SUMMABLE.includes(type)).map(({ name }) => name),
      );
      throw new ConfigError(
        `There is no number column "${wanted}" to sum (a text column needs a type, in column_types). ${suggest(wanted, numeric)}`,
      );
    }

    const streams: StreamGenerations[] = [];
    for (const { stream, table } of loaded) {
      const sums = (options.sum ?? []).flatMap((wanted) => summable(table, wanted) ?? []);
      const found = await destination.generations(table, sums);
      const { completed, shape } = table.state.table;
      const retain = unfinishedRetain(table.state);
      const emptied = completed.filter(({ generation }) => !found.some((each) => each.generation === generation));
      const summaries = [
        ...found,
        ...emptied.map(({ generation }) => ({ generation, rows: 0, cursorFrom: null, cursorTo: null, sums: {} })),
      ];
      const described = summaries.map((summary): Generation => {
        const made = completed.find(({ generation }) => generation === summary.generation);
        const running = !made && retain?.generation === summary.generation ? retain : undefined;
        return {
          ...summary,
          complete: made !== undefined || summary.generation === null,
          madeBy: made?.madeBy ?? (running ? "retain" : null),
          jobId: made?.job ?? running?.job ?? null,
          finishedAt: made?.finishedAt ? isoTime(made.finishedAt) : null,
          rowsBefore: shape.write === "append" ? null : (made?.rowsBefore ?? running?.before.rows ?? null),
        };
      });
      streams.push({
        stream,
        table: table.name,
        generations: described.sort((a, b) => (a.generation ?? -1) - (b.generation ?? -1)),
      });
    }
    return streams;
  });
}
