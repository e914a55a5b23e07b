import { rm } from "node:fs/promises";
import type { Manifest } from "connector/archive";
import { Conflict, commit } from "../tables/commit.js";
import type { Delivery } from "./feed.js";
import type { Job } from "./job.js";

/** Uploads at once, and commits when `turn` has come. Rows and checkpoints go in one transaction. */
export async function deliver(
  job: Job,
  deliveries: Delivery[],
  turn: Promise<void>,
  isReading: () => boolean,
): Promise<void> {
  const manifests: (Manifest | undefined)[] = [];
  try {
    for (const delivery of deliveries) manifests.push(await upload(job, delivery));
    await turn;
    const updates = deliveries.map(({ task: { table, work }, read, checkpoint, isLast, load, unread }, index) => ({
      table,
      transition: table.advance({
        kind: "checkpoint",
        work,
        read,
        checkpoint,
        isLast,
        load,
        unread,
        archived: manifests[index],
      }),
    }));
    const tallies = await commit(job.destination, job.id, updates, isReading());
    for (const { task, read, counts, erased, window, checkpoint, isLast } of deliveries) {
      task.headway.committed(read, counts.rows, checkpoint, isLast);
      const { removed = 0, lost = 0 } = tallies.get(task.table.name) ?? {};
      // What a delete takes from a temp table is counted when that is published.
      task.committed(
        { ...counts, removed: read.into === task.table.name ? removed : 0, lost, erased },
        window,
        checkpoint?.position,
      );
    }
    for (const manifest of manifests) if (manifest) await job.archive?.publish(manifest);
  } catch (error) {
    // The conflict may be with an erase, which has already searched the archive.
    if (error instanceof Conflict) for (const manifest of manifests) if (manifest) await job.archive?.discard(manifest);
    throw error;
  } finally {
    for (const { load, rawFile } of deliveries) {
      for (const { path } of load?.files ?? []) await rm(path, { force: true });
      if (rawFile) await rm(rawFile, { force: true });
    }
  }
}

async function upload(
  { destination, archive, id, startedAt }: Job,
  { task: { plan, table }, read, load, sentAhead, rawFile }: Delivery,
): Promise<Manifest | undefined> {
  await sentAhead;
  if (load) await destination.upload(table.name, load.files);
  if (!rawFile) return undefined;
  return archive?.write(rawFile, {
    stream: plan.stream,
    strategy: plan.strategy,
    job: id,
    generation: read.generation,
    startedAt,
  });
}
