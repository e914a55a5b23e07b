import { setImmediate } from "node:timers/promises";
import { type Batch, ConnectorError } from "connector/contracts";
import { erasedTest, type RecordTest } from "../erasure/erased-test.js";
import { readProtected } from "../privacy/read-protected.js";
import { tooDeep } from "../rows/limits.js";
import { mergesByHash } from "../stream-plan.js";
import { deliver } from "./deliver.js";
import { Feed } from "./feed.js";
import type { Job } from "./job.js";
import { saveTables } from "./save-tables.js";
import type { Task } from "./task.js";

/** One read of the source, committed checkpoint by checkpoint. Reading goes on while a commit is under way. */
export class CommitLoop {
  /** The tasks whose last rows have been committed. */
  readonly completed = new Set<Task>();
  readonly #feeds = new Map<string, Feed>();
  readonly #stop = new AbortController();
  /** Identical records are told apart by their number in the whole read, so such a read commits only at its end. */
  readonly #onlyWhole: boolean;
  #committing: Promise<void> = Promise.resolve();
  #commitsUnderWay = 0;
  #lastCommitAt = Date.now();

  constructor(
    private readonly job: Job,
    tasks: Task[],
  ) {
    for (const task of tasks) {
      const read = task.next && "read" in task.next && task.next.read;
      if (read) this.#feeds.set(read.request.stream, new Feed(job, task, read));
    }
    this.#onlyWhole = [...this.#feeds.values()].some(({ task }) => mergesByHash(task.plan));
  }

  /** Throws unless every read completed. Either way, all that a checkpoint covers has been offered for commit. */
  async run(): Promise<void> {
    const feeds = [...this.#feeds.values()];
    const tasks = feeds.map(({ task }) => task);
    if (tasks.length === 0) return;
    const { connection, destination, source } = this.job;
    const { rows = destination.traits.commitAfter.rows, every = destination.traits.commitAfter.milliseconds } =
      connection.settings.commit;
    const signal = AbortSignal.any([connection.signal, this.#stop.signal]);
    // A source that has gone quiet must not hold back what it has already sent.
    const timer = setInterval(
      () => {
        if (this.#commitsUnderWay === 0 && Date.now() - this.#lastCommitAt >= every) this.#flush();
      },
      Math.min(every, 1000),
    );
    // Otherwise it would keep the process alive while a source waits for something that can never happen.
    timer.unref();
    for (const { task, read } of feeds) task.headway.startRead(read);
    let saved = false;
    try {
      const reads = feeds.map((feed) => ({
        request: feed.request,
        plan: feed.task.plan,
        isErased: this.#erasedTest(feed),
      }));
      for await (const batch of readProtected(connection, source, reads, signal)) {
        // Saved only once the source has answered, so that bad credentials change nothing.
        if (!saved) await saveTables(this.job, tasks);
        saved = true;
        this.#accept(batch);
        if (!this.#onlyWhole && this.#isFull(rows)) await this.#flush();
        const feed = this.#feed(batch.stream);
        feed.sendAhead();
        // A source that is never short of data would leave the destination's statements waiting for their turn.
        if (this.#commitsUnderWay > 0 || feed.isSending) await setImmediate();
        signal.throwIfAborted();
      }
    } finally {
      clearInterval(timer);
      this.#stop.abort();
      await this.#finish();
    }
    const unfinished = tasks.find((task) => !this.completed.has(task));
    if (unfinished)
      throw new ConnectorError(
        "transient",
        `the source ended without saying that ${unfinished.plan.stream} is complete`,
      );
  }

  #erasedTest(feed: Feed): RecordTest | undefined {
    const { task } = feed;
    const { mask } = this.job.connection;
    return erasedTest(task.table.state.table.erasures, task.plan.fields, (value) => {
      mask.addValue(value);
      feed.countErased();
    });
  }

  #accept(batch: Batch): void {
    try {
      const feed = this.#feed(batch.stream);
      feed.add(batch);
      feed.task.headway.read(batch.records);
    } catch (error) {
      // Some values are too deep even to be measured.
      throw error instanceof RangeError && error.message.includes("call stack") ? tooDeep() : error;
    }
    for (const [stream, checkpoint] of Object.entries(batch.checkpoints ?? {}))
      this.#feed(stream).checkpoint(checkpoint, batch.window);
    for (const stream of batch.completed ?? []) this.#feed(stream).complete();
  }

  #feed(stream: string): Feed {
    const feed = this.#feeds.get(stream);
    if (!feed) throw new ConnectorError("fatal", `the source sent the stream "${stream}", which was not asked for`);
    return feed;
  }

  #isFull(mostRows: number): boolean {
    let [rows, bytes] = [0, 0];
    for (const { ready } of this.#feeds.values()) {
      rows += ready.rows;
      bytes += ready.bytes;
    }
    return rows >= mostRows || bytes >= this.job.destination.traits.commitAfter.bytes;
  }

  /** Queues a commit, and resolves when the one before it has ended: that is what holds a fast reader back. */
  #flush(): Promise<void> {
    const previous = this.#committing;
    this.#commitsUnderWay++;
    this.#committing = this.#deliver(previous).finally(() => this.#commitsUnderWay--);
    this.#committing.catch((error: unknown) => this.#stop.abort(error));
    return previous;
  }

  async #finish(): Promise<void> {
    try {
      for (const feed of this.#feeds.values()) feed.end();
      this.#flush();
      await this.#committing;
    } finally {
      await Promise.all([...this.#feeds.values()].map((feed) => feed.discard()));
    }
  }

  async #deliver(previous: Promise<void>): Promise<void> {
    try {
      const deliveries = [...this.#feeds.values()].flatMap((feed) => feed.take(this.#onlyWhole) ?? []);
      if (deliveries.length > 0) this.#lastCommitAt = Date.now();
      await deliver(this.job, deliveries, previous, () => !this.#stop.signal.aborted);
      for (const { task, isLast } of deliveries) if (isLast) this.completed.add(task);
    } finally {
      // Even when this one fails early, no commit may outlive the loop.
      await previous.catch(() => {});
    }
  }
}
