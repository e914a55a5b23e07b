import { mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import Database from "better-sqlite3";
import { ConfigError, describeError } from "connector/contracts";

const TABLES = `
  CREATE TABLE IF NOT EXISTS jobs (
    id TEXT PRIMARY KEY, connection TEXT NOT NULL, command TEXT NOT NULL, status TEXT NOT NULL,
    startedAt TEXT NOT NULL, endedAt TEXT, error TEXT, pid INTEGER NOT NULL
  );
  CREATE INDEX IF NOT EXISTS jobs_by_time ON jobs (connection, startedAt);
  CREATE TABLE IF NOT EXISTS attempts (
    id INTEGER PRIMARY KEY, job TEXT NOT NULL, connection TEXT NOT NULL, stream TEXT NOT NULL, number INTEGER NOT NULL,
    status TEXT NOT NULL, startedAt TEXT NOT NULL, endedAt TEXT, rows INTEGER NOT NULL DEFAULT 0,
    flagged INTEGER NOT NULL DEFAULT 0, generation INTEGER, windowFrom TEXT, windowTo TEXT, error TEXT
  );
  CREATE INDEX IF NOT EXISTS attempts_by_job ON attempts (job);
  CREATE INDEX IF NOT EXISTS attempts_by_stream ON attempts (connection, stream, status, startedAt);
  CREATE TABLE IF NOT EXISTS recent_requests (
    budget TEXT NOT NULL, number INTEGER NOT NULL, sentAt INTEGER NOT NULL, PRIMARY KEY (budget, number)
  ) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS monthly_requests (
    budget TEXT NOT NULL, month TEXT NOT NULL, requests INTEGER NOT NULL, PRIMARY KEY (budget, month)
  ) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS ticks (
    name TEXT NOT NULL, at INTEGER NOT NULL, status TEXT NOT NULL, cause TEXT, reason TEXT, waitedFor TEXT,
    job TEXT, rows INTEGER, startedAt INTEGER, endedAt INTEGER, consumed TEXT, PRIMARY KEY (name, at)
  ) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS running_ticks ON ticks (status) WHERE status = 'running';
  CREATE TABLE IF NOT EXISTS schedule_marks (name TEXT PRIMARY KEY, since INTEGER NOT NULL, until INTEGER NOT NULL);
  CREATE TABLE IF NOT EXISTS alerts (
    name TEXT NOT NULL, at INTEGER NOT NULL, event TEXT NOT NULL, PRIMARY KEY (name, at, event)
  ) WITHOUT ROWID;
`;

/** Each brings the ledger from the format before to its own, counted from 1. */
const MIGRATIONS = [
  TABLES,
  `ALTER TABLE attempts ADD COLUMN removed INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE attempts ADD COLUMN lost INTEGER NOT NULL DEFAULT 0;`,
];
const VERSION = MIGRATIONS.length;

const versionOf = (database: Database.Database): number => database.pragma("user_version", { simple: true }) as number;

/** The version is read again under the lock, since another process may have been first. */
function migrate(database: Database.Database): void {
  const script = (): string => `${MIGRATIONS.slice(versionOf(database)).join("")} PRAGMA user_version = ${VERSION}`;
  database.transaction(() => database.exec(script())).immediate();
}

export function isCorruption(error: unknown): boolean {
  return error instanceof Database.SqliteError && /^SQLITE_(CORRUPT|NOTADB)/.test(error.code);
}

export function openLedgerDatabase(path: string): Database.Database {
  let database: Database.Database | undefined;
  try {
    mkdirSync(dirname(path), { recursive: true });
    database = new Database(path, { timeout: 30_000 });
    const version = versionOf(database);
    if (version > VERSION) throw new Error(`it has format ${version}, from a newer connector. Upgrade connector`);
    database.pragma("journal_mode = WAL");
    database.pragma("synchronous = NORMAL");
    // So that an error message which is forgotten leaves the file too.
    database.pragma("secure_delete = ON");
    if (version < VERSION) migrate(database);
    return database;
  } catch (error) {
    database?.close();
    throw isCorruption(error)
      ? error
      : new ConfigError(`Cannot open the ledger ${path}: ${describeError(error)}`, { cause: error });
  }
}

/** Returns where the damaged file now is. */
export function setAside(path: string): string {
  const kept = `${path}.corrupt`;
  renameSync(path, kept);
  for (const suffix of ["-wal", "-shm"]) rmSync(path + suffix, { force: true });
  return kept;
}
