import { rm } from "node:fs/promises";
import { ConnectorError, type Load, type Part } from "connector/contracts";
import type { Connection } from "../connection.js";
import type { CopyProgress } from "../lifecycle/index.js";
import { noRows, Spool } from "../rows/spool.js";
import { commit } from "../tables/commit.js";
import type { Opener } from "../tables/open-tables.js";
import { erasedRowTest } from "./erased-rows.js";
import type { CopyPlan } from "./plan-copy.js";
import { RowFitter } from "./row-fitter.js";

// Reading a part may scan the whole table, so a larger table gets larger parts and not more of them.
const MOST_PARTS = 16;
const ENOUGH_CSV = 500_000;

interface ReadPart {
  load?: Load;
  rowsRead: number;
  flagged: number;
}

/** Copies the parts of a table that are not there yet. Each is read while the one before it is committed. */
export async function copyRows(
  origin: Connection,
  job: Opener,
  plan: CopyPlan,
  directory: string,
  onCommit: (flagged: number) => void,
): Promise<void> {
  const { connection, destination } = job;
  const { stream, original, table } = plan;
  const progress = (): CopyProgress => table.state.table.copy as CopyProgress;
  if (progress().isRead) return;
  const source = await origin.destination();
  const total = await source.countRows(original.name);
  const isErased = await erasedRowTest(source, plan);
  const size =
    connection.settings.commit.rows ?? Math.max(destination.traits.commitAfter.rows, Math.ceil(total / MOST_PARTS));
  const store = async ({ upTo }: Part, { load, rowsRead, flagged }: ReadPart): Promise<void> => {
    const read = progress().rowsRead + rowsRead;
    // Without a version it starts again, which mends whatever made the counts differ.
    const isShort = upTo === undefined && read !== total;
    const reached = {
      ...progress(),
      reached: upTo,
      rowsRead: read,
      isRead: upTo === undefined,
      ...(isShort && { version: "" }),
    };
    if (load) await destination.upload(table.name, load.files);
    await commit(
      destination,
      job.id,
      [{ table, transition: table.advance({ kind: "copy-part", progress: reached, load }) }],
      !reached.isRead,
    );
    for (const { path } of load?.files ?? []) await rm(path, { force: true });
    if (isShort)
      throw new ConnectorError("transient", `${read} rows of ${original.name} were read, but it had ${total}`);
    onCommit(flagged);
    connection.emit({ type: "progress", stream, rows: read, share: total > 0 ? read / total : 1 });
    connection.emit({ type: "committed", stream, rows: read });
  };

  let storing: Promise<void> = Promise.resolve();
  try {
    for (const part of await source.parts(original.name, size, progress().reached)) {
      connection.signal.throwIfAborted();
      const fitter = new RowFitter(plan.layout, table.state.table, destination.traits, isErased);
      const read = await readPart(origin, job, plan, part, directory, fitter);
      await storing;
      storing = store(part, read);
      // It is awaited after the next read.
      storing.catch(() => {});
    }
  } finally {
    await storing.finally(() => rm(directory, { recursive: true, force: true }));
  }
}

async function readPart(
  origin: Connection,
  { destination }: Opener,
  plan: CopyPlan,
  part: Part,
  directory: string,
  fitter: RowFitter,
): Promise<ReadPart> {
  const { traits } = destination;
  const { original, read: columns } = plan;
  const spool = new Spool(directory, traits);
  const empty = () => ({ ...noRows(), csv: "", longestRow: 0, hasNullKeys: false, hasDeletes: false });
  let [batch, rowsRead] = [empty(), 0];
  const flush = (): void => {
    if (batch.rows > 0) spool.append(batch);
    spool.rotate();
    batch = empty();
  };
  try {
    await (await origin.destination()).readPart(original.name, { ...part, columns, quote: traits.quote }, (rows) => {
      rowsRead += rows.length;
      for (const row of rows) {
        const fitted = fitter.fit(row);
        if (fitted === undefined) continue;
        batch.csv += `${fitted}\n`;
        batch.rows++;
        batch.longestRow = Math.max(batch.longestRow, fitted.length + 1);
        if (batch.csv.length >= ENOUGH_CSV) flush();
      }
    });
    flush();
    spool.checkpoint();
    return { load: spool.take().load, rowsRead, flagged: fitter.flagged };
  } finally {
    spool.discard();
  }
}
