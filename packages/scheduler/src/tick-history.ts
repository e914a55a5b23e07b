import { type Ledger, type LocalLock, pruneTicks, tryLock } from "connector/project";
import { CLOCK_SKEW, type Clock } from "./clock.js";
import type { DayOff } from "./timetable.js";

export interface Skip {
  cause: DayOff["cause"] | "missed" | "still_running" | "transformation";
  reason: string;
  /** The schedules, connections or transformations that were in the way. */
  waitedFor?: string[];
}

/** One tick of a schedule, or one run of a transformation. Times are epoch milliseconds. */
export interface Tick extends Partial<Skip> {
  name: string;
  at: number;
  status: "running" | "succeeded" | "skipped" | "failed" | "interrupted";
  job?: string;
  rows?: number;
  startedAt?: number;
  endedAt?: number;
  /** For a transformation: the latest run of each upstream when it began. */
  consumed?: Record<string, number>;
}

const JSON_COLUMNS = ["waitedFor", "consumed"];
const COLUMNS = ["name", "at", "status", "cause", "reason", "job", "rows", "startedAt", "endedAt", ...JSON_COLUMNS];

/** The ticks in the ledger. A running tick holds a lock, so that one whose process died can be told apart. */
export class TickHistory {
  readonly #locks = new Map<string, LocalLock>();

  constructor(
    private readonly ledger: Ledger,
    private readonly stateDirectory: string,
    private readonly clock: Clock,
  ) {}

  /** Marks the ticks of dead processes as interrupted, then runs `decide` while no other process can write. */
  exclusively<Result>(decide: () => Result): Result {
    return this.ledger.exclusively(() => {
      for (const tick of this.#select("WHERE status = 'running'")) {
        const lock = this.#locks.has(tick.name) ? undefined : this.#tryLock(tick.name);
        if (lock) this.#save({ ...tick, status: "interrupted", reason: "its process ended before it did" });
        lock?.release();
      }
      return decide();
    });
  }

  /** Only within `exclusively`, when nothing of this name is running. */
  start(tick: Omit<Tick, "status">): Tick {
    const lock = this.#tryLock(tick.name);
    if (lock) this.#locks.set(tick.name, lock);
    return this.#save({ ...tick, status: "running" });
  }

  end(tick: Tick): Tick {
    return this.ledger.exclusively(() => {
      this.#locks.get(tick.name)?.release();
      this.#locks.delete(tick.name);
      const saved = this.#save(tick);
      pruneTicks(this.ledger, tick.name, this.clock.now());
      return saved;
    });
  }

  /** A skip never erases the record of a run. */
  skip(name: string, at: number, skip: Skip): Tick {
    const tick: Tick = { name, at, status: "skipped", ...skip };
    return this.find(name, at)?.startedAt === undefined ? this.#save(tick) : tick;
  }

  find(name: string, at: number): Tick | undefined {
    return this.#select("WHERE name = ? AND at = ?", name, at)[0];
  }

  running(name: string): Tick | undefined {
    return this.#select("INDEXED BY running_ticks WHERE status = 'running' AND name = ?", name)[0];
  }

  /** Newest first. */
  latest(name: string, limit: number): Tick[] {
    return this.#select("WHERE name = ? AND at <= ? ORDER BY at DESC LIMIT ?", name, this.#horizon, limit);
  }

  /** The latest tick that was not skipped or, with `ended`, that succeeded or failed. */
  lastRun(name: string, { ended = false } = {}): Tick | undefined {
    const status = ended ? "IN ('succeeded', 'failed')" : "<> 'skipped'";
    return this.#select(
      `WHERE name = ? AND at <= ? AND status ${status} ORDER BY at DESC LIMIT 1`,
      name,
      this.#horizon,
    )[0];
  }

  /** Whether the tick, or a later one that covers it, had succeeded by the deadline. */
  succeededBy(name: string, at: number, deadline: number): boolean {
    const covering = "WHERE name = ? AND at BETWEEN ? AND ? AND status = 'succeeded' AND endedAt <= ? LIMIT 1";
    return this.#select(covering, name, at, deadline, deadline).length > 0;
  }

  /**
   * Deletes the records of a future tick that were written while the clock was ahead, so that it can still run and
   * alert.
   */
  forgetIfPremature(name: string, at: number): void {
    const tick = { name, at, now: this.clock.now() };
    const isPremature = "name = @name AND at = @at AND at > @now";
    this.ledger.run(`DELETE FROM ticks WHERE ${isPremature} AND startedAt > @now AND status <> 'running'`, tick);
    this.ledger.run(`DELETE FROM alerts WHERE ${isPremature}`, tick);
  }

  /**
   * Ticks after this time were recorded while the clock was ahead. They are hidden but kept, as it may be behind now.
   */
  get #horizon(): number {
    return this.clock.now() + CLOCK_SKEW;
  }

  #tryLock(name: string): LocalLock | undefined {
    return tryLock(this.stateDirectory, ["tick", name]);
  }

  #save(tick: Tick): Tick {
    const values = COLUMNS.map((column) => {
      const value = tick[column as keyof Tick];
      return typeof value === "object" ? JSON.stringify(value) : (value ?? null);
    });
    this.ledger.run(`REPLACE INTO ticks (${COLUMNS}) VALUES (${COLUMNS.map(() => "?")})`, ...values);
    return tick;
  }

  #select(clauses: string, ...parameters: unknown[]): Tick[] {
    return this.ledger.all<object>(`SELECT * FROM ticks ${clauses}`, ...parameters).map((row) => {
      const filled = Object.entries(row).filter(([, value]) => value !== null);
      return Object.fromEntries(
        filled.map(([column, value]) => [column, JSON_COLUMNS.includes(column) ? JSON.parse(value) : value]),
      ) as Tick;
    });
  }
}
