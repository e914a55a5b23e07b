import type pg from "pg";

const SETTINGS = {
  // A compare-and-swap that waited for another commit must see that commit, whatever the server's default is.
  default_transaction_isolation: "read committed",
  TimeZone: "UTC",
  DateStyle: "ISO, YMD",
  extra_float_digits: "3",
  standard_conforming_strings: "on",
  // The catalog would otherwise spell types in quotes.
  quote_all_identifiers: "off",
  // A commit that was reported must outlive a crash of the server.
  synchronous_commit: "local",
  // Publishing takes as long as the table is large, and a connection idles while the source is slow.
  transaction_timeout: "0",
  idle_session_timeout: "0",
  // A machine that vanishes in mid-commit would otherwise keep its locks for hours.
  idle_in_transaction_session_timeout: "5min",
  // Each statement runs once, so compiling it or studying its tables closely costs more than it saves.
  jit: "off",
  default_statistics_target: "10",
  work_mem: "64MB",
};

export interface Server {
  /** Whether the connection has a server process to itself, with no pooler between. */
  isDirect: boolean;
  encoding: string;
}

/** Sets a new connection's parameters, whatever those of its role and database are. */
export async function configure(client: pg.PoolClient, lockTimeout: number): Promise<Server> {
  // Lifted first, in a statement of its own, since the role's time limit would also apply to the rest.
  await client.query("SET statement_timeout = 0");
  const settings = { ...SETTINGS, lock_timeout: `${Math.max(1, Math.round(lockTimeout))}` };
  const { rows } = await client.query<{ pid: number; encoding: string }>(
    "SELECT set_config(key, value, false), pg_backend_pid() AS pid, getdatabaseencoding() AS encoding " +
      // An older server lacks some of them, and a commit that waits for replicas goes on doing so.
      "FROM json_each_text($1) WHERE current_setting(key, true) IS NOT NULL " +
      "AND (key <> 'synchronous_commit' OR current_setting('synchronous_commit') = 'off')",
    [JSON.stringify(settings)],
  );
  const { pid, encoding } = rows[0] as (typeof rows)[number];
  // A pooler makes up the process id that it announces.
  const isDirect = pid === (client as { processID?: number }).processID;
  // Enough for a usual commit's staging table. A process that has served others may refuse the change.
  if (isDirect) await client.query("SET temp_buffers = '64MB'");
  return { isDirect, encoding };
}
