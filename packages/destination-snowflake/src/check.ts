import { randomBytes } from "node:crypto";
import { ConfigError, describeError, failureKind, OWN_TABLE_PREFIX, type QueryResult } from "connector/contracts";
import type { Execute } from "./channel.js";
import type { SnowflakeSettings } from "./config.js";
import { findSchema } from "./dialect.js";
import { hasCode, NO_WAREHOUSE, SnowflakeError } from "./errors.js";
import { databaseName, objectName, schemaName } from "./names.js";

/** Tries what a load does, on objects of its own. Privileges can come through any role, so SHOW GRANTS cannot tell. */
export async function checkAccess(execute: Execute, settings: SnowflakeSettings): Promise<void> {
  const [database, schema] = [databaseName(settings), schemaName(settings)];
  const { warehouse, role = `of ${settings.username}` } = settings;
  const attempt = (sql: string, need: string): Promise<QueryResult> =>
    execute({ sql }).catch((error: unknown) => {
      if (hasCode(error, NO_WAREHOUSE)) {
        throw new ConfigError(
          warehouse
            ? `The warehouse ${warehouse} does not exist, or the role ${role} lacks USAGE on it`
            : `${settings.username} has no default warehouse that it may use. Set warehouse`,
        );
      }
      const isRefused = error instanceof SnowflakeError && /^00[23]/.test(error.code);
      throw isRefused && failureKind(error) === "config"
        ? new ConfigError(`${need}. ${describeError(error)}`, { cause: error })
        : error;
    });
  const lacks = (privilege: string): string => `The role ${role} lacks ${privilege}`;
  const probe = `${OWN_TABLE_PREFIX}check_${randomBytes(6).toString("hex")}`;

  const found = await attempt(
    findSchema(settings),
    `The database ${database} does not exist, or the role ${role} lacks USAGE on it`,
  );
  const tryLoading = async (name: string): Promise<void> => {
    await attempt(`CREATE STAGE ${name}`, lacks(`CREATE STAGE on the schema ${schema}`));
    await execute({ sql: `DROP STAGE ${name}` });
    await attempt(`CREATE TRANSIENT TABLE ${name} (n NUMBER)`, lacks(`CREATE TABLE on the schema ${schema}`));
    await attempt(`INSERT INTO ${name} (n) SELECT 1`, lacks(`INSERT on new tables in ${schema}`)).finally(() =>
      execute({ sql: `DROP TABLE ${name}` }),
    );
  };
  if (found.rows.length > 0) return tryLoading(objectName(settings, probe));

  const standIn = { ...settings, schema: probe };
  await attempt(
    `CREATE SCHEMA ${schemaName(standIn)}`,
    `The schema ${schema} does not exist, or the role ${role} lacks USAGE on it, and it lacks CREATE SCHEMA on ${database}`,
  );
  await tryLoading(objectName(standIn, probe)).finally(() => execute({ sql: `DROP SCHEMA ${schemaName(standIn)}` }));
}
