import { rm } from "node:fs/promises";
import type { Manifest } from "connector/archive";
import { extractionTime } from "../lifecycle/clock.js";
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
    const tallies = await commitUpdates(
      job.destination,
      job.id,
      updates.filter(({ moved, steps }) => moved || steps.length > 0),
      isReading(),
    );
    for (const { route, counts, window, checkpoint, complete } of deliveries) {
      route.task.headway.committed(route, counts.rows, checkpoint, complete);
      const { removed = 0, lost = 0 } = tallies.get(route.task.table.name) ?? {};
      route.task.committed({ ...counts, removed, lost }, window, checkpoint?.position);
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
  const { next, moved } = route.advance(checkpoint, complete);
  const { task, lane, into, generation } = route;
  const { table } = task;
  const update = { table, lanes: lane, next, moved, steps: [] };
  const laneState = next.live ?? next.intent;
  if (archived && laneState) laneState.archived = archived;
  if (!load || !laneState) return update;

  laneState.contents = { at: extractionTime(table.state), hasRows: true };
  // Starting an intent replaces both tokens, so without one no other lane can be holding an earlier reading.
  const isContested = into === table.name && table.state.intent !== null;
  return {
    ...update,
    steps: [{ kind: "load", into, load, generation, notesSightings: isContested }],
    mayEmpty: load.hasDeletes ? into : undefined,
    // A deleted key leaves no row for that reading to lose to.
    interruptsRefresh: load.hasDeletes && isContested && !task.pursuesIntent,
  };
}
