import { join } from "node:path";
import type Database from "better-sqlite3";
import type { RequestBudget } from "connector/contracts";
import { isCorruption, openLedgerDatabase, setAside } from "./database.js";

/** The SQLite file in `state_dir`: run history, and what local processes share. It never holds a position. */
export class Ledger {
  readonly #path: string;
  readonly #prepared = new Map<string, Database.Statement>();
  #database?: Database.Database;
  #transaction?: Database.Transaction<(work: () => unknown) => unknown>;

  constructor(
    stateDirectory: string,
    private readonly log: (message: string) => void,
  ) {
    this.#path = join(stateDirectory, "ledger.sqlite");
  }

  run(sql: string, ...parameters: unknown[]): number {
    return this.#recovering(() => Number(this.#statement(sql).run(...parameters).lastInsertRowid));
  }

  all<Row>(sql: string, ...parameters: unknown[]): Row[] {
    return this.#recovering(() => this.#statement(sql).all(...parameters) as Row[]);
  }

  /** Runs `work` while no other process can write. */
  exclusively<Result>(work: () => Result): Result {
    return this.#recovering(() => {
      this.#transaction ??= this.#open().transaction((inner: () => unknown) => inner());
      return this.#transaction.immediate(work) as Result;
    });
  }

  /** A sliding window: at most `requests` in any `period`. `take` returns 0, or how long to wait. */
  budget(name: string): RequestBudget {
    return {
      take: (requests, period) =>
        this.exclusively(() => {
          const now = Date.now();
          const [{ last } = { last: 0 }] = this.all<{ last: number }>(
            "SELECT number AS last FROM recent_requests WHERE budget = ? ORDER BY number DESC LIMIT 1",
            name,
          );
          const [oldest] = this.all<{ sentAt: number }>(
            "SELECT sentAt FROM recent_requests WHERE budget = ? AND number = ?",
            name,
            last + 1 - requests,
          );
          // A time in the future means that the clock was set back.
          if (oldest && oldest.sentAt <= now && now < oldest.sentAt + period)
            return Math.ceil(oldest.sentAt + period - now);
          if (last % PRUNE_EVERY === 0)
            this.run("DELETE FROM recent_requests WHERE budget = ? AND sentAt < ?", name, now - period);
          this.run("INSERT INTO recent_requests VALUES (?, ?, ?)", name, last + 1, now);
          this.run(
            "INSERT INTO monthly_requests VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET requests = requests + 1",
            name,
            monthOf(now),
          );
          return 0;
        }),
    };
  }

  /** The requests of each budget in this calendar month, in UTC. */
  monthlyRequests(): { api: string; month: string; requests: number }[] {
    return this.all(
      "SELECT budget AS api, month, requests FROM monthly_requests WHERE month = ? ORDER BY budget",
      monthOf(Date.now()),
    );
  }

  close(): void {
    this.#prepared.clear();
    this.#database?.close();
    this.#database = this.#transaction = undefined;
  }

  #open(): Database.Database {
    this.#database ??= openLedgerDatabase(this.#path);
    return this.#database;
  }

  #statement(sql: string): Database.Statement {
    const statement = this.#prepared.get(sql) ?? this.#open().prepare(sql);
    this.#prepared.set(sql, statement);
    return statement;
  }

  #recovering<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      if (!isCorruption(error) || this.#database?.inTransaction) throw error;
      this.close();
      this.log(
        `The ledger is damaged, and was moved to ${setAside(this.#path)}. Run history starts anew; no position is lost`,
      );
      return work();
    }
  }
}

const PRUNE_EVERY = 1000;

function monthOf(time: number): string {
  return new Date(time).toISOString().slice(0, 7);
}
