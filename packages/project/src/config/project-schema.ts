import { z } from "zod";

export const projectSchema = z.strictObject({
  state_dir: z
    .string()
    .min(1)
    .default("state")
    .describe("Holds the run history. Positions are kept in the destination"),
  credentials_dir: z
    .string()
    .min(1)
    .optional()
    .describe("Where rotated credentials are kept. Default: credentials in state_dir"),
  connections: z.record(z.string(), z.unknown()).describe("Each loads one source into one destination"),
  schedules: z
    .record(z.string(), z.unknown())
    .nullish()
    .describe("When connections run, under `connector schedule run` or Airflow"),
  transformations: z
    .record(z.string(), z.unknown())
    .nullish()
    .describe("Commands, such as dbt, that run once their upstreams have succeeded"),
});
