import type { Connection } from "../connection.js";
import { joinedPath } from "../privacy/names.js";
import type { Person } from "./person.js";
import type { Target } from "./targets.js";

const BY_DESTINATION: Record<string, string> = {
  duckdb: "the disk's free space",
  postgres: "Postgres's dead rows until a vacuum, and its WAL, replicas and logs",
  snowflake:
    "Snowflake's Time Travel, Fail-safe and query history, and files that a killed run left in the stage, until that stream's next load",
};

/** Where a person's values may be left after an erase. */
export function outOfReachOf({ settings }: Connection, targets: Target[], { field, path }: Person): string[] {
  const hashing = targets.filter(({ table }) =>
    table.state.table.contract?.privacy.hashed.some((each) => joinedPath(each) === joinedPath(path)),
  );
  const wasArchived = settings.archive || targets.some(({ table }) => table.state.live.archived);
  return [
    "backups",
    "tables built from these, such as dbt models",
    "other connections' tables",
    BY_DESTINATION[settings.destination.type] ?? "the database's own history and logs",
    ...(wasArchived ? ["archive files under an earlier url or domain"] : []),
    ...(settings.archive?.url.startsWith("s3://") ? ["older versions in a versioned bucket"] : []),
    ...hashing.map(
      ({ table }) =>
        `rows of ${table.name} whose ${field} was hashed in another spelling or within a longer list, which only their key or hash finds`,
    ),
  ];
}
