import type { Page } from "./page.js";

// How many records a reader may gather, with no checkpoint, before it must wait for its turn.
const MOST_GATHERED = 1000;

/**
 * Reads up to `concurrency` readers at once and yields their pages in turns, so the order never depends on timing.
 * A checkpoint covers every record before it, so a reader keeps its turn until it yields a page that `isCovered`.
 */
export async function* interleave<Item extends Pick<Page, "records" | "ignored">>(
  readers: Iterable<AsyncIterable<Item>>,
  concurrency: number,
  isCovered: (item: Item) => boolean,
): AsyncGenerator<Item> {
  const unstarted = readers[Symbol.iterator]();
  const turns: { reader: AsyncIterator<Item>; coming: Promise<IteratorResult<Item>> }[] = [];
  const ask = (reader: AsyncIterator<Item>): (typeof turns)[number] => {
    const coming = reader.next();
    // A failure surfaces in its reader's turn.
    coming.catch(() => {});
    return { reader, coming };
  };
  try {
    for (;;) {
      while (turns.length < concurrency) {
        const next = unstarted.next();
        if (next.done) break;
        turns.push(ask(gather(next.value, isCovered)));
      }
      const turn = turns.shift();
      if (!turn) return;
      const page = await turn.coming;
      if (page.done) continue;
      turns[isCovered(page.value) ? "push" : "unshift"](ask(turn.reader));
      yield page.value;
    }
  } finally {
    for (const { reader } of turns) reader.return?.().catch(() => {});
  }
}

async function* gather<Item extends Pick<Page, "records" | "ignored">>(
  reader: AsyncIterable<Item>,
  isCovered: (item: Item) => boolean,
): AsyncGenerator<Item> {
  let held: Item | undefined;
  for await (const item of reader) {
    held = held
      ? { ...item, records: held.records.concat(item.records), ignored: (held.ignored ?? 0) + (item.ignored ?? 0) }
      : item;
    if (!isCovered(item) && held.records.length < MOST_GATHERED) continue;
    yield held;
    held = undefined;
  }
  if (held) yield held;
}
