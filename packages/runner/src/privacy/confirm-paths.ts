import type { Batch } from "connector/contracts";
import type { Connection } from "../connection.js";
import { SPELLING_ADVICE } from "./names.js";
import { PathWatch, type Unmatched } from "./path-watch.js";
import type { PrivacyPlan } from "./stream-privacy.js";

/** How many records may wait for one that clears a doubted path. */
const MOST_HELD = 1000;

/** Holds batches back while a path looks mistaken, and throws unless a record then matches it. */
export async function* confirmPaths(
  connection: Connection,
  plans: Map<string, PrivacyPlan>,
  batches: AsyncIterable<Batch>,
): AsyncGenerator<Batch> {
  const watches = new Map(
    [...plans].flatMap(([stream, { privacy }]) => (privacy ? [[stream, new PathWatch(privacy)]] : [])),
  );
  const doubts = new Map<string, Unmatched>();
  const refuseDoubted = (): void => {
    for (const [stream, { setting, written, doubt }] of doubts)
      throw connection.error(
        ["streams", stream, setting],
        `"${written}" matches nothing in ${stream}, but ${doubt} ${SPELLING_ADVICE}`,
      );
  };
  const held: Batch[] = [];
  let heldRecords = 0;
  for await (const batch of batches) {
    const watch = watches.get(batch.stream);
    watch?.see(batch.records);
    if (watch?.doubted) doubts.set(batch.stream, watch.doubted);
    else doubts.delete(batch.stream);
    held.push(batch);
    heldRecords = doubts.size > 0 ? heldRecords + batch.records.length : 0;
    if (heldRecords >= MOST_HELD) refuseDoubted();
    if (doubts.size === 0) yield* held.splice(0);
  }
  refuseDoubted();
  for (const [stream, { sawRecords, unmatched }] of watches)
    for (const { setting, written } of sawRecords ? unmatched : [])
      connection.log(`"${written}" in ${setting} matched nothing in this read`, stream);
}
