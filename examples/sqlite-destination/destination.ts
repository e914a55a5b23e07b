import { resolve } from "node:path";
import { defineDestination, Warehouse } from "connector/warehouse";
import { z } from "zod";
import { dialect } from "./dialect.js";
import { sqliteDriver } from "./driver.js";

export default defineDestination({
  name: "sqlite",
  config: z.strictObject({ path: z.string().min(1).describe("The database file") }),
  open: ({ path }, { directory }) => new Warehouse(dialect, sqliteDriver(resolve(directory, path))),
});
