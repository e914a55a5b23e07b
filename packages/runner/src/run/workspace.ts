import { rmSync } from "node:fs";
import { join } from "node:path";
import { tryLock } from "connector/project";
import type { Connection } from "../connection.js";
import type { Lane } from "../lifecycle/index.js";

export interface Workspace {
  /** For spool files. It is made when first needed. */
  directory: string;
  release(): void;
}

/** The right to work on a stream's lane on this machine, or undefined if another run has it. */
export function claimWorkspace(connection: Connection, stream: string, lane: Lane | "erase"): Workspace | undefined {
  const { stateDirectory } = connection.project;
  const lock = tryLock(stateDirectory, [connection.name, stream, lane]);
  if (!lock) return undefined;
  const directory = join(stateDirectory, "spool", lock.id);
  // Whatever is here was left by a run that was killed.
  rmSync(directory, { recursive: true, force: true });
  let held = true;
  const release = (): void => {
    if (!held) return;
    held = false;
    rmSync(directory, { recursive: true, force: true });
    lock.release();
  };
  connection.onClose(release);
  return { directory, release };
}

/** Removes the spool files that killed jobs left for a stream. A job that is running removes its own. */
export function sweepWorkspaces(connection: Connection, stream: string): void {
  for (const lane of ["live", "refresh"] as const) claimWorkspace(connection, stream, lane)?.release();
}
