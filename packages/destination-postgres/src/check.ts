import { ConfigError, STATE_TABLE } from "connector/contracts";
import { quoteIdentifier, type Session } from "connector/warehouse";

const OLDEST_VERSION = 12;

/** Asks for each privilege that a load needs, and so changes nothing. */
export async function checkAccess(session: Session, schema: string): Promise<void> {
  const ask = async (question: string, ...parameters: string[]): Promise<unknown> =>
    (await session.run({ sql: `SELECT ${question}`, parameters })).rows[0]?.[0];
  if (await ask(`current_setting('server_version_num')::int < ${OLDEST_VERSION}0000`))
    throw new ConfigError(`Postgres ${OLDEST_VERSION} or later is needed`);
  if (await ask("current_setting('transaction_read_only')::boolean"))
    throw new ConfigError("This server or role is read-only. Point the url at the primary");

  const role = (await ask("quote_ident(current_user)")) as string;
  const demand = async (kind: "database" | "schema" | "table", name: string, privilege: string, spelling: string) => {
    if (await ask(`has_${kind}_privilege($1, $2)`, name, privilege)) return;
    const grant = `${privilege} ON ${kind.toUpperCase()} ${spelling}`;
    throw new ConfigError(`The role ${role} lacks a privilege. Run: GRANT ${grant} TO ${role}`);
  };
  const database = (await ask("current_database()")) as string;
  await demand("database", database, "TEMPORARY", quoteIdentifier(database));
  if (!(await ask("1 FROM pg_namespace WHERE nspname = $1", schema))) {
    if (await ask("has_database_privilege($1, 'CREATE')", database)) return;
    const create = `CREATE SCHEMA ${quoteIdentifier(schema)} AUTHORIZATION ${role}`;
    throw new ConfigError(
      `The schema ${schema} does not exist, and the role ${role} may not create it. Run: ${create}`,
    );
  }
  for (const privilege of ["USAGE", "CREATE"]) await demand("schema", schema, privilege, quoteIdentifier(schema));
  const state = `${quoteIdentifier(schema)}.${STATE_TABLE}`;
  if (!(await ask("to_regclass($1)", state))) return;
  for (const privilege of ["SELECT", "INSERT", "UPDATE"]) await demand("table", state, privilege, state);
}
