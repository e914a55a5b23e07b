import type { DestinationDefinition } from "connector/contracts";

export const builtInDestinations: Record<string, () => Promise<{ default: DestinationDefinition }>> = {
  duckdb: () => import("connector/destination-duckdb"),
  postgres: () => import("connector/destination-postgres"),
  snowflake: () => import("connector/destination-snowflake"),
};
