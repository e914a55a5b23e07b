import { hash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";

export interface LocalLock {
  /** Names the lock in a file name. */
  id: string;
  release(): void;
}

/**
 * Takes a lock among the processes that share a `state_dir`, or returns undefined. It is the operating system's lock
 * on an empty SQLite file, so it ends with its process, however that ends.
 */
export function tryLock(stateDirectory: string, name: string[]): LocalLock | undefined {
  const id = hash("sha256", JSON.stringify(name)).slice(0, 16);
  const directory = join(stateDirectory, "locks");
  mkdirSync(directory, { recursive: true });
  // Without a short wait, two runs that start together could each make the other give up.
  const file = new Database(join(directory, id), { timeout: 20 });
  try {
    file.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
    return { id, release: () => file.close() };
  } catch (error) {
    file.close();
    if ((error as { code?: string }).code === "SQLITE_BUSY") return undefined;
    throw error;
  }
}
