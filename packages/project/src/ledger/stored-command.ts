export type JobKind =
  "sync" | "refresh" | "backfill" | "clear" | "restore" | "erase" | "copy" | "state import" | "airbyte write";

/** The format of the ledger's `jobs.command`: the kind and then any flags, as in `refresh --retain --keep 2`. */
export type StoredCommand = JobKind | `${"refresh" | "backfill"} ${string}`;

export function kindOf(command: string): JobKind {
  return command.split(" --")[0] as JobKind;
}

/** An SQL condition on `jobs`, under this alias. `StoredCommand` allows a sync no flags. */
export function isSync(alias: string): string {
  return `${alias}.command = 'sync'`;
}
