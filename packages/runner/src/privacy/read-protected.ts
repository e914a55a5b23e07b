import type { Batch, Source, SourceRecord, StreamRequest } from "connector/core";
import type { Connection } from "../connection.js";
import { privacyFilter } from "../rows/privacy.js";
import { SPELLING_ADVICE } from "./names.js";
import { PathWatch, type Unmatched } from "./path-watch.js";
import { wholeFields } from "./plan-privacy.js";
import { saltOf } from "./salt.js";
import { seal, unseal } from "./sealed-state.js";
import { isGuarded, type PrivacyPlan, streamPrivacy } from "./stream-privacy.js";

export interface PlannedRead {
  request: StreamRequest;
  plan: PrivacyPlan;
}

/** How many records may wait for one that clears a doubted path. */
const MOST_HELD = 1000;

/** Reads the source, and lets no protected value through: not in a record, a checkpoint or an error. */
export function readProtected(
  connection: Connection,
  source: Source,
  reads: PlannedRead[],
  signal: AbortSignal,
): AsyncIterable<Batch> {
  const guarded = new Set<string>();
  const requests = reads.map(({ request, plan }): StreamRequest => {
    const unsealed = unsealRequest(connection, request);
    if (!isGuarded(connection, source, plan)) return unsealed;
    guarded.add(request.stream);
    return { ...unsealed, privacy: streamPrivacy(connection, wholeFields(plan.privacy?.excluded ?? [])) };
  });
  const batches = source.read(requests, signal);
  if (guarded.size === 0) return batches;
  return protecting(connection, reads, guarded, confirming(connection, reads, batches));
}

function unsealRequest(connection: Connection, request: StreamRequest): StreamRequest {
  const { stream, state, reread } = request;
  const coveredBy = reread?.coveredBy === undefined ? undefined : unseal(connection, stream, reread.coveredBy);
  return { ...request, state: unseal(connection, stream, state), reread: reread && { ...reread, coveredBy } };
}

async function* protecting(
  connection: Connection,
  reads: PlannedRead[],
  guarded: Set<string>,
  batches: AsyncIterable<Batch>,
): AsyncGenerator<Batch> {
  const { mask } = connection;
  const salt = saltOf(connection);
  const filters = new Map<string, (record: SourceRecord) => SourceRecord>();
  for (const { request, plan } of reads) {
    if (!plan.privacy) continue;
    for (const path of [...plan.privacy.excluded, ...plan.privacy.hashed]) mask.addKey(path.at(-1) as string);
    filters.set(
      request.stream,
      privacyFilter(plan.privacy, (value) => mask.addValue(value)),
    );
  }
  try {
    for await (const batch of batches) {
      const filter = filters.get(batch.stream);
      const checkpoints = Object.entries(batch.checkpoints ?? {}).map(([stream, checkpoint]) => [
        stream,
        guarded.has(stream) ? { ...checkpoint, state: seal(checkpoint.state, salt) } : checkpoint,
      ]);
      const records = filter ? batch.records.map(filter) : batch.records;
      yield { ...batch, records, checkpoints: batch.checkpoints && Object.fromEntries(checkpoints) };
    }
  } catch (error) {
    throw mask.applyTo(error);
  }
}

/** Holds batches back while a path looks mistaken, and throws unless a record then matches it. */
async function* confirming(
  connection: Connection,
  reads: PlannedRead[],
  batches: AsyncIterable<Batch>,
): AsyncGenerator<Batch> {
  const watches = new Map(
    reads.flatMap(({ request, plan }) => (plan.privacy ? [[request.stream, new PathWatch(plan.privacy)]] : [])),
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
