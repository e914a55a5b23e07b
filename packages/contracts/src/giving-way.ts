import { setImmediate } from "node:timers/promises";

const LONGEST_TURN = 100;

/** Passes pages on until the signal aborts. Pages that need no I/O would otherwise keep timers and signals waiting. */
export async function* givingWay<Page>(pages: AsyncIterable<Page>, signal: AbortSignal): AsyncGenerator<Page> {
  let turnEndsAt = performance.now() + LONGEST_TURN;
  for await (const page of pages) {
    yield page;
    if (performance.now() > turnEndsAt) {
      await setImmediate();
      turnEndsAt = performance.now() + LONGEST_TURN;
    }
    signal.throwIfAborted();
  }
}
