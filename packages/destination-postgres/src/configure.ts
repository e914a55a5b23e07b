import type pg from "pg";

const SETTINGS = {
  // A blocked compare-and-swap must see what it waited for, whatever the server's default is.
  default_transaction_isolation: "read committed",
  TimeZone: "UTC",
  DateStyle: "ISO, YMD",
  extra_float_digits: "3",
  // A machine that vanishes in mid-commit would otherwise keep its locks for hours.
  idle_in_transaction_session_timeout: "5min",
  // Each statement runs once, so compiling it or studying its tables closely costs more than it saves.
  jit: "off",
  default_statistics_target: "10",
  work_mem: "64MB",
};

/** Sets a new connection's parameters. Returns whether it has a server process to itself, with no pooler between. */
export async function configure(client: pg.PoolClient, lockTimeout: number): Promise<boolean> {
  const settings = { ...SETTINGS, lock_timeout: `${Math.max(1, Math.round(lockTimeout))}` };
  const { rows } = await client.query<{ pid: number }>(
    "SELECT set_config(key, value, false), pg_backend_pid() AS pid FROM json_each_text($1)",
    [JSON.stringify(settings)],
  );
  // A pooler makes up the process id that it announces.
  const isDirect = rows[0]?.pid === (client as { processID?: number }).processID;
  // Enough for a usual commit's staging table. A process that has served others may refuse the change.
  if (isDirect) await client.query("SET temp_buffers = '64MB'");
  return isDirect;
}
