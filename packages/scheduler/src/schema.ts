import { describeError } from "connector/contracts";
import { duration } from "connector/time";
import { Cron } from "croner";
import { IANAZone } from "luxon";
import { z } from "zod";
import { parseScheduledCommand } from "./scheduled-command.js";

export const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;

const listOf = <Item extends z.ZodType>(item: Item, least = 1): z.ZodType<z.output<Item>[]> =>
  z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(item).min(least));

const name = z.string().min(1);
const positiveDuration = duration().refine((milliseconds) => milliseconds > 0, "must be longer than 0");

/** Text that `parse` understands. An error that it throws becomes the message. */
function parsed<Value>(parse: (text: string) => Value): z.ZodType<Value, string> {
  return z.string().transform((text, context) => {
    try {
      return parse(text);
    } catch (error) {
      context.addIssue(describeError(error));
      return z.NEVER;
    }
  });
}

function checkCron(text: string): string {
  const pattern = text.trim();
  const fields = pattern.split(/\s+/).length;
  // croner would take text with a colon for a single date.
  if (pattern.includes(":") || !(fields === 5 || fields === 6 || pattern.startsWith("@")))
    throw new Error('must have five fields, such as "0 8 * * 1-5": minute, hour, day, month and weekday');
  let next: Date | null;
  try {
    next = new Cron(pattern, { utcOffset: 0 }).nextRun();
  } catch (error) {
    throw new Error(`is not a cron expression: ${describeError(error).replace("CronPattern: ", "")}`);
  }
  if (!next) throw new Error("is a date that never comes");
  return pattern;
}

export const commandSchema = z
  .array(z.string(), { error: "must be a list of a program and its arguments, such as [dbt, build]" })
  .refine(([program]) => Boolean(program), "must begin with a program");

export const alertSchema = z.preprocess(
  (value) => {
    if (typeof value === "string") return /^\w+:\/\//.test(value) ? { webhook: value } : { command: [value] };
    return Array.isArray(value) ? { command: value } : value;
  },
  z
    .strictObject({ command: commandSchema.optional(), webhook: z.url({ protocol: /^https?$/ }).optional() })
    .refine(({ command, webhook }) => command || webhook, "needs a command or a webhook"),
);

const shared = {
  timeout: positiveDuration.prefault("12h").describe("The run is then stopped, and fails"),
  // Checked by `alertSchema` when it is used, as it may need a secret.
  on_failure: z.unknown().optional(),
  airflow: z
    .strictObject({ retries: z.int().min(0).default(2), retry_delay: duration().prefault("5m"), pool: name.optional() })
    .prefault({})
    .describe("For `connector airflow generate`"),
};

export const scheduleSchema = z.strictObject({
  cron: parsed(checkCron).describe("Five fields, such as 0 8 * * 1-5, or a name such as @hourly"),
  timezone: z
    .string()
    .refine(IANAZone.isValidZone, "must be a time zone such as America/New_York")
    .default("UTC")
    .describe("Of the cron, the holidays and the data days"),
  holidays: listOf(name, 0)
    .default([])
    .describe("Dates, and countries or regions (US, DE-BY), whose ticks are skipped"),
  data_days: listOf(z.enum(WEEKDAYS)).optional().describe("The weekdays that have data"),
  connection: name.optional().describe("Default: the only one"),
  streams: listOf(name).optional().describe("Default: all"),
  run: parsed(parseScheduledCommand).prefault("sync").describe("sync, or a refresh or backfill with its flags"),
  overlap: duration().optional().describe("Default: each stream's"),
  buffer: duration().optional().describe("Default: each stream's"),
  sla: positiveDuration.optional().describe("How long after the tick the run must have succeeded"),
  ...shared,
});

export const transformationSchema = z.strictObject({
  // Checked by `commandSchema` when it is used.
  command: z.unknown().refine((command) => command !== undefined, "is missing"),
  after: listOf(name).describe("The connections and transformations that must succeed first"),
  ...shared,
});

export type AlertTarget = z.output<typeof alertSchema>;
export type ScheduleSettings = z.output<typeof scheduleSchema>;
export type TransformationSettings = z.output<typeof transformationSchema>;
