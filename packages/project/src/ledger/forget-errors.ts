import type { Ledger } from "./ledger.js";

const FORGOTTEN = "its message was removed since it may have quoted a value that is now protected or erased";

/** Removes the messages of a connection's earlier errors, from the file too. They may quote a value that is now protected. */
export function forgetErrors(ledger: Ledger, connection: string): void {
  const given = { connection, forgotten: FORGOTTEN };
  ledger.exclusively(() => {
    for (const table of ["jobs", "attempts"])
      ledger.run(`UPDATE ${table} SET error = @forgotten WHERE connection = @connection AND error IS NOT NULL`, given);
    ledger.run(
      `UPDATE ticks SET reason = @forgotten
       WHERE status = 'failed' AND job IN (SELECT id FROM jobs WHERE connection = @connection)`,
      given,
    );
  });
  ledger.all("PRAGMA wal_checkpoint(TRUNCATE)");
}
