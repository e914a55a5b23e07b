import { secret } from "connector/contracts";
import { z } from "zod";

const days = z.union([z.int().min(1), z.literal("forever")], { error: 'must be a number of days, or "forever"' });

export const archiveSchema = z
  .strictObject({
    url: z
      .string()
      .min(1)
      .refine((url) => /^s3:\/\/[^/]/.test(url) || !url.includes("://"), "must be a folder or s3://bucket/prefix"),
    domain: z.string().min(1).optional().describe("The first folder of every file. Default: the connection's name"),
    keep_days: z
      .strictObject({
        full_refresh: days.default(90),
        incremental: days.default(30),
        historical: days.default("forever"),
      })
      .prefault({}),
    region: z.string().optional(),
    endpoint: z.url().optional().describe("For a store other than Amazon's"),
    access_key_id: secret().optional(),
    secret_access_key: secret().optional(),
  })
  .refine(
    (s3) => !s3.access_key_id === !s3.secret_access_key,
    "needs both access_key_id and secret_access_key, or neither",
  );

export type ArchiveSettings = z.output<typeof archiveSchema>;
export type Strategy = keyof ArchiveSettings["keep_days"];
