import { rm } from "node:fs/promises";
import type { Manifest } from "connector/archive";
import { commitUpdates, type Update } from "../tables/table.js";
import type { Delivery } from "./feed.js";
import type { Job } from "./job.js";

/** Uploads at once, and commits when `turn` has come. Rows and checkpoints go in one transaction. */
export async function deliver(
  job: Job,
  deliveries: Delivery[],
  turn: Promise<void>,
  isReading: () => boolean,
): Promise<void> {
  try {
    const manifests: (Manifest | undefined)[] = [];
    for (const delivery of deliveries) manifests.push(await upload(job, delivery));
    await turn;
    const updates = deliveries.map((delivery, index) => toUpdate(delivery, manifests[index]));
    await commitUpdates(
      job.destination,
      job.id,
      updates.filter(({ moved, steps }) => moved || steps.length > 0),
      isReading(),
    );
    for (const { route, counts, window, checkpoint, complete } of deliveries) {
      route.task.headway.committed(route, counts.rows, checkpoint, complete);
      route.task.committed(counts, window, checkpoint?.position);
    }
    for (const manifest of manifests) if (manifest) await job.archive?.publish(manifest);
  } finally {
    for (const { load, rawFile } of deliveries) {
      for (const { path } of load?.files ?? []) await rm(path, { force: true });
      if (rawFile) await rm(rawFile, { force: true });
    }
  }
}

async function upload(
  { destination, archive, id, startedAt }: Job,
  { route, load, sentAhead, rawFile }: Delivery,
): Promise<Manifest | undefined> {
  const { plan, table } = route.task;
  await sentAhead;
  if (load) await destination.upload(table.name, load.files);
  if (!rawFile) return undefined;
  return archive?.write(rawFile, {
    stream: plan.stream,
    strategy: plan.strategy,
    job: id,
    generation: route.generation,
    startedAt,
  });
}

function toUpdate(
  { route, load, checkpoint, complete }: Delivery,
  archived: Manifest | undefined,
): Update & { moved: boolean } {
  const { next, steps, moved } = route.advance(checkpoint, complete);
  const { task, lane, into, generation } = route;
  const laneState = next.live ?? next.intent;
  if (archived && laneState) laneState.archived = archived;
  return {
    table: task.table,
    lanes: lane,
    next,
    moved,
    steps: load ? [{ kind: "load", into, load, generation }, ...steps] : steps,
  };
}
