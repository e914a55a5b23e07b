import { ConnectorError } from "connector/contracts";

/** The source's code has not answered, and nobody waits for it any more. */
export class GivenUp extends ConnectorError {
  constructor(message: string) {
    super("fatal", message);
  }
}

type Reject = (error: GivenUp) => void;

const everyWait = new Set<Reject>();

// With nothing left on the event loop no answer can come, and Node would exit without a word.
process.on("beforeExit", () => {
  const latest = [...everyWait].at(-1);
  const reason = "the source is stuck: it awaits a promise that nothing is left to settle";
  // From a callback, so that Node looks at the loop again, and comes back here for the next one.
  if (latest) setImmediate(latest, new GivenUp(reason));
});

/** Waits for a source's code: without limit at first, and for no more than `grace` once the signal has aborted. */
export class Patience {
  readonly #waits = new Map<Reject, NodeJS.Timeout | undefined>();
  #isShort: boolean;

  constructor(
    private readonly signal: AbortSignal,
    private readonly grace: number,
  ) {
    this.#isShort = signal.aborted;
    signal.addEventListener("abort", this.runOut);
  }

  /** As if the signal had aborted. */
  readonly runOut = (): void => {
    this.#isShort = true;
    for (const [giveUp, timer] of this.#waits) this.#waits.set(giveUp, timer ?? this.#countDown(giveUp));
  };

  // Not `Promise.race`, which would keep every batch of a read in memory until the signal aborts.
  wait<Result>(answer: Result | Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const settling =
        <Value>(settle: (value: Value) => void) =>
        (value: Value): void => {
          clearTimeout(this.#waits.get(fail));
          this.#waits.delete(fail);
          everyWait.delete(fail);
          settle(value);
        };
      const fail: Reject = settling(reject);
      everyWait.add(fail);
      this.#waits.set(fail, this.#isShort ? this.#countDown(fail) : undefined);
      Promise.resolve(answer).then(settling(resolve), fail);
    });
  }

  /** Waits once more, and then stops listening to the signal. */
  waitOnce<Result>(answer: Result | Promise<Result>): Promise<Result> {
    return this.wait(answer).finally(() => this.signal.removeEventListener("abort", this.runOut));
  }

  #countDown(giveUp: Reject): NodeJS.Timeout {
    return setTimeout(
      () => giveUp(new GivenUp("stopped on request, without the source, which did not answer")),
      this.grace,
    );
  }
}
