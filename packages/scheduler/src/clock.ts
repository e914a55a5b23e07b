import { setTimeout as sleep } from "node:timers/promises";

/** Times are epoch milliseconds. */
export interface Clock {
  now(): number;
  /** Resolves at `time`, or as soon as the signal aborts. */
  sleepUntil(time: number, signal: AbortSignal): Promise<void>;
}

// Timers stand still while a machine is suspended, so a long sleep is split into short ones that check the time.
const LONGEST_TIMER = 10_000;
const LEEWAY = 1000;

/** How far ahead of this machine's clock a time may be, and still be accepted. */
export const CLOCK_SKEW = 60_000;

export const systemClock: Clock = {
  now: () => Date.now(),
  async sleepUntil(time, signal) {
    // A clock that is set back must not prolong the sleep.
    const longest = performance.now() + (time - Date.now()) + LEEWAY;
    while (Date.now() < time && performance.now() < longest && !signal.aborted)
      await sleep(Math.min(time - Date.now(), LONGEST_TIMER), undefined, { signal }).catch(() => {});
  },
};

/** Runs `work`, and calls `onTime` if it is still going at `time`. */
export async function withAlarm<Result>(
  clock: Clock,
  time: number,
  onTime: () => void,
  work: () => Promise<Result>,
): Promise<Result> {
  const ended = new AbortController();
  void clock.sleepUntil(time, ended.signal).then(() => ended.signal.aborted || onTime());
  try {
    return await work();
  } finally {
    ended.abort("ended");
  }
}
