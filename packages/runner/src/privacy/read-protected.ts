import type { Batch, Source, SourceRecord, StreamRequest } from "connector/contracts";
import type { Connection } from "../connection.js";
import type { RecordTest } from "../erasure/erased-test.js";
import { IS_DELETE, isDelete } from "../rows/delete-marker.js";
import { privacyFilter } from "../rows/privacy.js";
import { confirmPaths } from "./confirm-paths.js";
import { wholeFields } from "./plan-privacy.js";
import { unseal } from "./sealed-state.js";
import { storableState } from "./storable-state.js";
import { isGuarded, type PrivacyPlan, streamPrivacy } from "./stream-privacy.js";

export interface ProtectedRead {
  request: StreamRequest;
  plan: PrivacyPlan;
  isErased?: RecordTest;
}

/** Reads the source, and lets no protected value or erased record through: not in a record, a checkpoint or an error. */
export function readProtected(
  connection: Connection,
  source: Source,
  reads: ProtectedRead[],
  signal: AbortSignal,
): AsyncIterable<Batch> {
  const guarded = new Map<string, PrivacyPlan>();
  const requests = reads.map(({ request, plan }): StreamRequest => {
    const unsealed = unsealRequest(connection, request);
    if (!isGuarded(connection, source, plan)) return unsealed;
    guarded.set(request.stream, plan);
    return { ...unsealed, privacy: streamPrivacy(connection, wholeFields(plan.privacy?.excluded ?? [])) };
  });
  const tests = new Map(reads.flatMap(({ request, isErased }) => (isErased ? [[request.stream, isErased]] : [])));
  const unerased = (all: AsyncIterable<Batch>): AsyncIterable<Batch> =>
    tests.size > 0 ? without(connection, tests, all) : all;
  const batches = unerased(source.read(requests, signal));
  if (guarded.size === 0) return batches;
  // Tested again, since a person may have been erased by the hash that the table showed.
  return unerased(protecting(connection, guarded, confirmPaths(connection, guarded, batches)));
}

async function* without(
  connection: Connection,
  tests: Map<string, RecordTest>,
  batches: AsyncIterable<Batch>,
): AsyncGenerator<Batch> {
  try {
    for await (const batch of batches) {
      const { stream, records, extractedAt } = batch;
      const isErased = records.map((record) => tests.get(stream)?.(record));
      const stays = (_: unknown, index: number): boolean => !isErased[index];
      yield {
        ...batch,
        records: records.filter(stays),
        extractedAt: Array.isArray(extractedAt) ? extractedAt.filter(stays) : extractedAt,
      };
    }
  } catch (error) {
    throw connection.mask.applyTo(error);
  }
}

function unsealRequest(connection: Connection, request: StreamRequest): StreamRequest {
  const { stream, state, reread } = request;
  const coveredBy = reread?.coveredBy === undefined ? undefined : unseal(connection, stream, reread.coveredBy);
  return { ...request, state: unseal(connection, stream, state), reread: reread && { ...reread, coveredBy } };
}

async function* protecting(
  connection: Connection,
  guarded: Map<string, PrivacyPlan>,
  batches: AsyncIterable<Batch>,
): AsyncGenerator<Batch> {
  const { mask } = connection;
  const filters = new Map<string, (record: SourceRecord) => SourceRecord>();
  for (const [stream, plan] of guarded) {
    if (!plan.privacy) continue;
    for (const path of [...plan.privacy.excluded, ...plan.privacy.hashed]) mask.addKey(path.at(-1) as string);
    const filter = privacyFilter(plan.privacy, (value) => mask.addValue(value));
    const marker = plan.deleteMarker;
    filters.set(
      stream,
      marker === undefined ? filter : (record) => ({ ...filter(record), [IS_DELETE]: isDelete(record, marker) }),
    );
  }
  try {
    for await (const batch of batches) {
      const filter = filters.get(batch.stream);
      const records = filter ? batch.records.map(filter) : batch.records;
      const checkpoints = Object.entries(batch.checkpoints ?? {}).map(([stream, checkpoint]) => {
        const plan = guarded.get(stream);
        return [
          stream,
          plan ? { ...checkpoint, state: storableState(connection, stream, plan, checkpoint.state) } : checkpoint,
        ];
      });
      yield { ...batch, records, checkpoints: batch.checkpoints && Object.fromEntries(checkpoints) };
    }
  } catch (error) {
    throw mask.applyTo(error);
  }
}
