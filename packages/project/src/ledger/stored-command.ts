// The format of the ledger's `jobs.command`: a job's kind and then its flags, as in `refresh --retain --keep 2`.

export type JobKind = "sync" | "refresh" | "backfill" | "clear" | "state import" | "airbyte write";

export function kindOf(command: string): JobKind {
  return command.split(" --")[0] as JobKind;
}

/** An SQL condition on `jobs`, under this alias. A sync is stored without flags. */
export function isSync(alias: string): string {
  return `${alias}.command = 'sync'`;
}
