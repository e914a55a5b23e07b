import { ConfigError, workPrefix } from "connector/contracts";
import type { Session } from "connector/warehouse";
import { PostgresError } from "./errors.js";

/** A table whose rows Postgres refuses to update or delete, because it could not tell subscribers which they are. */
export interface UnidentifiedTable {
  name: string;
  isOwned: boolean;
  remedy: string;
}

const FIND = `
SELECT format('%I.%I', leaf_schema.nspname, leaf.relname), pg_has_role(leaf.relowner, 'USAGE')
FROM pg_class root
JOIN pg_namespace root_schema ON root_schema.oid = root.relnamespace
LEFT JOIN LATERAL pg_partition_tree(root.oid) part ON TRUE
JOIN pg_class leaf ON leaf.oid = COALESCE(part.relid, root.oid)
JOIN pg_namespace leaf_schema ON leaf_schema.oid = leaf.relnamespace
WHERE root_schema.nspname = $1 AND root.relkind IN ('r', 'p')
  AND (root.relname::text IN (SELECT json_array_elements_text($2))
    OR left(root.relname, ${workPrefix("").length}) IN (SELECT json_array_elements_text($3)))
  AND leaf.relkind = 'r' AND leaf.relreplident <> 'f'
  AND NOT EXISTS (
    SELECT FROM pg_index WHERE indrelid = leaf.oid AND indimmediate
      AND (indisreplident OR indisprimary AND leaf.relreplident = 'd'))
  AND ARRAY[leaf.oid, root.oid] && ARRAY(
    SELECT relid FROM pg_publication, pg_get_publication_tables(pubname::text) WHERE pubupdate OR pubdelete)
ORDER BY 1`;

export function lacksReplicaIdentity(error: unknown): boolean {
  return error instanceof PostgresError && error.routine === "CheckCmdReplicaIdentity" && error.sqlState === "55000";
}

/** Among these tables, their temp tables and their partitions. */
export async function findUnidentified(
  session: Session,
  schema: string,
  tables: string[],
): Promise<UnidentifiedTable[]> {
  const parameters = [schema, JSON.stringify(tables), JSON.stringify(tables.map(workPrefix))];
  const { rows } = await session.run({ sql: FIND, parameters });
  return (rows as [string, boolean][]).map(([name, isOwned]) => ({
    name,
    isOwned,
    remedy: `ALTER TABLE ${name} REPLICA IDENTITY FULL`,
  }));
}

export function assertOwned(tables: UnidentifiedTable[]): void {
  const others = tables.filter(({ isOwned }) => !isOwned);
  if (others.length === 0) return;
  throw new ConfigError(
    `A publication covers ${others.map(({ name }) => name).join(", ")}, so changing rows there takes a replica identity, ` +
      `which only the owner can set. Run: ${others.map(({ remedy }) => remedy).join("; ")}`,
  );
}
