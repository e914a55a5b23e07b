import { archiveSchema } from "connector/archive";
import { columnTypes } from "connector/contracts";
import { duration, parseDuration } from "connector/time";
import { z } from "zod";

/** One name may stand for a list of one. */
const names = z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(z.string().min(1)));

/** Node's timers overflow at about 25 days, and then fire at once. */
const timeout = duration().refine(
  (milliseconds) => milliseconds > 0 && milliseconds <= parseDuration("2d"),
  "must be between 1ms and 2d",
);

const deduplication = z.strictObject({
  strategy: z
    .enum(["multi_field", "record_hash", "none"])
    .optional()
    .describe("multi_field merges by key, record_hash merges identical records, and none appends"),
  unique_columns: names.optional().describe("The key. Default: the source's"),
  order_by: names
    .optional()
    .describe("Which of two records with one key wins, such as `updated_at desc`. Default: the cursor"),
});

export const streamSchema = z.strictObject({
  load_strategy: z
    .enum(["incremental", "full_refresh", "historical"])
    .optional()
    .describe(
      "incremental (the default with a cursor) reads what is new, full_refresh replaces the rows, and historical keeps every version",
    ),
  target_table: z.string().min(1).optional().describe("Default: the stream's name. It follows any table_prefix"),
  cursor_field: z
    .string()
    .min(1)
    .optional()
    .describe("The field that tells what is new, where the source lets you choose"),
  overlap: duration()
    .optional()
    .describe("How much to reread before the last position. Default: 30m, or 0 when appending"),
  buffer: duration().optional().describe("How much of the newest data to leave for the next sync. Default: 30m"),
  deduplication: deduplication
    .prefault({})
    .describe("How records become rows. Default: one row for each of the source's keys"),
  column_types: z
    .record(z.string(), z.enum(columnTypes))
    .optional()
    .describe("Types to use in place of the source's, by column"),
  exclude_columns: names.optional().describe("Columns that are not loaded"),
  hash_columns: names.optional().describe("Columns that are loaded as a hash of their value, with hash_salt"),
  max_shrink: z
    .number()
    .min(0)
    .max(1)
    .optional()
    .describe("The share of rows that a read or a refresh may remove without --allow-shrink. Default: 0.5"),
  deletes: z
    .enum(["remove", "mark"])
    .optional()
    .describe("mark keeps the row of a key that goes, and sets its _deleted_at. Default: remove"),
  keep_removed: duration()
    .prefault("7d")
    .describe("How long `restore` can bring back what a refresh or backfill removed. 0 keeps nothing"),
  stale_after: duration()
    .prefault("25h")
    .describe("How far behind the stream may be before `status` and `report` call it stale"),
  adopt: z.boolean().default(false).describe("Take over a table that something else created"),
});

/** A connector's own settings are checked by its own schema, when it is used. */
const connector = z.strictObject({
  type: z.string().min(1).describe("A built-in name, a path such as ./source.ts, or an installed package"),
  config: z.unknown().optional().describe("That connector's own settings"),
});

export const connectionSchema = z.strictObject({
  source: connector
    .extend({
      command: z
        .array(z.string())
        .min(1)
        .optional()
        .describe("For airbyte and singer: the program and its first arguments"),
      args: z
        .array(z.string())
        .default([])
        .describe("Arguments that must follow the protocol's own, such as --manifest-path"),
      timeout: timeout.prefault("1h").describe("How long that program may be silent"),
      identity: z.string().optional().describe("Whose data that program reads. Default: the connection's name"),
      catalog_flag: z
        .enum(["catalog", "properties"])
        .default("catalog")
        .describe("Older Singer taps take --properties"),
    })
    .describe("Where records come from"),
  destination: connector.default({ type: "duckdb" }).describe("Where rows go. Default: DuckDB in state_dir"),
  table_prefix: z.string().default("").describe("Goes before the name of each of this connection's tables"),
  retry: z
    .strictObject({
      attempts: z.int().min(1).default(5).describe("Attempts in a row without progress"),
      backoff: duration().prefault("10s").describe("The first wait between attempts"),
    })
    .prefault({})
    .describe("How a failed stream is tried again"),
  request_timeout: timeout.prefault("60s").describe("How long one HTTP request may take"),
  commit: z
    .strictObject({
      rows: z.int().min(1).optional().describe("Commit once this many rows have gathered"),
      every: duration().optional().describe("Commit once this much time has passed"),
    })
    .prefault({})
    .describe("How often to commit. Default: what suits the destination"),
  concurrency: z.int().min(1).default(4).describe("How many streams are read at once"),
  archive: archiveSchema.optional().describe("Also keep the raw records, in a folder or on S3"),
  hash_salt: z.string().optional().describe("The secret that hash_columns needs, or none for plain SHA-256"),
  streams: z
    .record(z.string(), streamSchema.prefault({}))
    .optional()
    .describe("The streams to load, as `connector discover` lists them. Default: all"),
});

export type StreamSettings = z.output<typeof streamSchema>;
export type ConnectionSettings = z.output<typeof connectionSchema>;
