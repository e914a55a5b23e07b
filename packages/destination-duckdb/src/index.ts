import { join, resolve } from "node:path";
import type { DestinationDefinition } from "connector/contracts";
import { duration } from "connector/time";
import { Warehouse } from "connector/warehouse";
import { z } from "zod";
import { dialect } from "./dialect.js";
import { DuckDbDriver } from "./driver.js";

const config = z.strictObject({
  path: z.string().min(1).optional().describe("The database file. Default: warehouse.duckdb in state_dir"),
  memory_limit: z
    .string()
    .regex(/^\d+(\.\d+)? ?[KMGT]i?B$/i, "expected a size such as 512MB or 2GB")
    .optional()
    .describe("Default: 192MiB, doubled whenever a statement needs more"),
  lock_timeout: duration().prefault("2m").describe("How long to wait while another program has the file open"),
});

const duckdb: DestinationDefinition<typeof config> = {
  name: "duckdb",
  config,
  open({ path, memory_limit, lock_timeout }, context) {
    const file = path ? resolve(context.directory, path) : join(context.stateDirectory, "warehouse.duckdb");
    return new Warehouse(
      dialect,
      new DuckDbDriver(file, { memoryLimit: memory_limit, lockTimeout: lock_timeout }, context),
    );
  },
};

export default duckdb;
