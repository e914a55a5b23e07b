import { ConfigError, type Diff, type GenerationSummary } from "connector/contracts";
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

export type StreamDiff = { stream: string; table: string } & (
  | { skipped: string }
  | ({ generation: number; finishedAt: string } & Diff)
);

const SUMMABLE = ["integer", "big_integer", "number", "decimal"];

async function loadedTables(connection: Connection): Promise<{ stream: string; table: Table }[]> {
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

/** The keys that the latest finished Retain did not return, and those that only it returned. */
export function diff(options: ConnectionOptions & { limit?: number }): Promise<StreamDiff[]> {
  return Connection.use(options, async (connection) => {
    const destination = await connection.destination();
    const streams: StreamDiff[] = [];
    for (const { stream, table } of await loadedTables(connection)) {
      const { completed, shape, windowed } = table.state.table;
      const { generation, madeBy, finishedAt, positionBefore } = completed.at(-1) as CompletedGeneration;
      const subject = { stream, table: table.name };
      if (shape.write === "append" && shape.key.length === 0) {
        streams.push({ ...subject, skipped: "its rows have no key; compare them with `connector generations --sum`" });
      } else if (madeBy !== "retain" || finishedAt === undefined) {
        streams.push({ ...subject, skipped: "there is no finished `connector refresh --retain` to judge by" });
      } else {
        const isTimed = windowed && shape.cursor?.type === "timestamp";
        const cursorBefore = isTimed ? Date.parse(positionBefore ?? isoTime(0)) : undefined;
        const keys = await destination.diff(table, {
          generation,
          finishedAt,
          cursorBefore,
          limit: options.limit ?? 20,
        });
        streams.push({ ...subject, generation, finishedAt: isoTime(finishedAt), ...keys });
      }
    }
    return streams;
  });
}
