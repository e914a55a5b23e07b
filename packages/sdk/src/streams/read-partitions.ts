import { fingerprint, type Json, type StreamRequest } from "connector/contracts";
import { interleave } from "./interleave.js";
import type { Page } from "./page.js";
import { PartitionCursors, type StoredCursors } from "./partition-cursors.js";

/** Some partitions by id, and perhaps the state from which the list goes on after them. */
export interface PartitionPage<Partition> {
  partitions: Map<string, Partition>;
  state?: Json;
  position?: string;
}

export interface PartitionRules<Partition> {
  /** What the state keeps after a complete read: each partition's cursor, the position in the list, or nothing. */
  keeps: "cursors" | "list" | "nothing";
  concurrency: number;
  list(state: Json): AsyncIterable<PartitionPage<Partition>>;
  read(partition: Partition, request: StreamRequest): AsyncIterable<Page>;
}

type State = {
  cursors?: StoredCursors;
  /** The list's last checkpoint, and the partitions finished since. */
  list?: Json;
  finished?: string[];
  /** The time that the interrupted read took as the present. */
  now?: number;
  position?: string;
  /** Partitions are listed by their ids' fingerprints, since an id may be a protected value. */
  hidesIds?: true;
};

type Step = Page & { id: string; isLast?: true };

// Beyond this, finished partitions are forgotten and checkpoints wait for the list's next one.
const MOST_FINISHED = 10_000;
// Building a state takes time in proportion to its size, so a large one is built less often.
const ENTRIES_PER_PAGE = 50;

/** Reads partitions side by side, holding one page of the list at a time. */
export async function* readPartitions<Partition>(
  request: StreamRequest,
  rules: PartitionRules<Partition>,
): AsyncGenerator<Page> {
  const { keeps } = rules;
  const saved = (request.state ?? {}) as State;
  const bound = request.reread?.coveredBy as State | null | undefined;
  const hidesIds = request.privacy ? true : (saved.hidesIds ?? bound?.hidesIds);
  const storedId = (id: string): string => (hidesIds ? fingerprint(id) : id);
  const idsOf = (state: State | null): typeof storedId => (state?.hidesIds ? (id) => id : storedId);
  const cursors = new PartitionCursors(saved.cursors, idsOf(saved));
  const bounds = bound === undefined ? undefined : new PartitionCursors(bound?.cursors, idsOf(bound));
  // A later job must visit every partition again, as each may have new records.
  const resumed = keeps === "cursors" && saved.now !== request.now ? {} : saved;
  let list = resumed.list ?? null;
  let finished: Set<string> | undefined = new Set(resumed.finished?.map(idsOf(saved)));
  let { position } = saved;
  let furthestBehind: string | undefined;
  let pagesSinceState = 0;

  const withState = (page: Page): Page => {
    if (!finished || ++pagesSinceState * ENTRIES_PER_PAGE < cursors.size + finished.size) return page;
    pagesSinceState = 0;
    const now = keeps === "cursors" ? request.now : undefined;
    return {
      ...page,
      position,
      state: { cursors: cursors.toState(), list, finished: [...finished], now, position, hidesIds },
    };
  };
  async function* readOne(id: string, partition: Partition): AsyncGenerator<Step> {
    const reread = request.reread && { ...request.reread, coveredBy: bounds?.get(id) };
    let reached: string | undefined;
    // A request's address may be made of any of the partition's values, and errors and retries quote it.
    request.privacy?.mask(partition);
    try {
      for await (const page of rules.read(partition, { ...request, state: cursors.get(id), reread })) {
        reached = page.position ?? reached;
        yield { ...page, id };
        request.privacy?.mask(partition);
      }
    } catch (error) {
      request.privacy?.mask(partition);
      throw error;
    }
    yield { records: [], id, isLast: true, position: reached };
  }
  function* unfinished(partitions: Map<string, Partition>): Generator<AsyncIterable<Step>> {
    for (const [given, partition] of partitions) {
      const id = storedId(given);
      if (!finished?.has(id)) yield readOne(id, partition);
    }
  }
  const isCovered = (step: Step): boolean => step.isLast || step.state !== undefined;

  for await (const listed of rules.list(list)) {
    for await (const step of interleave(unfinished(listed.partitions), rules.concurrency, isCovered)) {
      const { id, records, ignored } = step;
      if (step.state !== undefined) cursors.set(id, step.state);
      if (step.isLast) {
        if (keeps !== "cursors") cursors.set(id, null);
        if (finished && finished.add(id).size > MOST_FINISHED) finished = undefined;
        if (step.position && !(furthestBehind && isBefore(furthestBehind, step.position)))
          furthestBehind = step.position;
      }
      yield isCovered(step) ? withState({ records, ignored }) : { records, ignored };
    }
    if (listed.state === undefined) continue;
    [list, finished] = [listed.state, new Set()];
    if (keeps === "list") position = listed.position;
    yield withState({ records: [] });
  }
  position = furthestBehind ?? position;
  if (keeps === "cursors") yield { records: [], position, state: { cursors: cursors.toState(), position, hidesIds } };
  if (keeps === "list") yield { records: [], position, state: { list, position } };
}

/** The state from which each listed partition would be read. */
export async function partitionStates(state: Json, list: AsyncIterable<PartitionPage<unknown>>): Promise<Json[]> {
  const { cursors: stored, hidesIds } = (state ?? {}) as State;
  const cursors = new PartitionCursors(stored);
  const states: Json[] = [];
  for await (const { partitions } of list)
    for (const id of partitions.keys()) states.push(cursors.get(hidesIds ? fingerprint(id) : id));
  return states;
}

/** Positions are whole numbers or ISO times. */
function isBefore(a: string, b: string): boolean {
  return Number.isNaN(Number(a)) ? Date.parse(a) < Date.parse(b) : Number(a) < Number(b);
}
