import { fileURLToPath } from "node:url";
import {
  ConfigError,
  ConnectorError,
  describeError,
  failureKind,
  redact,
  type SourceContext,
  type SourceDefinition,
} from "connector/contracts";
import { z } from "zod";
import { CHECKS, type Finding } from "./checks.js";
import { SourceHarness } from "./harness.js";
import { Recording } from "./recording.js";

export interface SourceTestOptions<Config = unknown> {
  /** The source's settings. A replay can do without, and takes the recorded ones. */
  config?: Config;
  /** The file of replies: replayed if it exists, and otherwise recorded. Without one, every test calls the API. */
  recording?: string | URL;
  /** Replaces the recording. */
  record?: boolean;
  /** Default: all. */
  streams?: string[];
}

export interface SourceReport {
  status: "passed" | "failed";
  /** `live`: the source was called, and no recording was kept. */
  mode: "recorded" | "replayed" | "live";
  streams: { stream: string; records: number; checks: (Finding & { check: string })[] }[];
}

/** Checks schema, keys, a second run and resuming, for every stream. Throws an error that lists what failed. */
export async function testSource<Config extends z.ZodType>(
  source: SourceDefinition<Config>,
  options: SourceTestOptions<z.input<Config>> = {},
): Promise<SourceReport> {
  const settings = (): unknown => {
    const { data, error } = source.config.safeParse(options.config ?? {});
    if (error) throw new ConfigError(`The config does not fit ${source.name}: ${z.prettifyError(error)}`);
    return data;
  };
  const report = await examineSource(source, settings, options);
  const failures = report.streams.flatMap(({ stream, checks }) =>
    checks.flatMap(({ check, status, detail }) => (status === "failed" ? `\n  ${stream}, ${check}: ${detail}` : [])),
  );
  if (failures.length > 0) throw new ConnectorError("fatal", `${source.name} failed its test:${failures.join("")}`);
  return report;
}

/** As `testSource`, but a failed check is only reported. `settings` gives the checked configuration. */
export async function examineSource(
  definition: SourceDefinition,
  settings: () => unknown,
  options: SourceTestOptions & { host?: SourceContext; choose?(streams: string[]): string[] },
): Promise<SourceReport> {
  const file = options.recording instanceof URL ? fileURLToPath(options.recording) : options.recording;
  const recording = Recording.open(file, options.record ?? false);
  let config: unknown;
  try {
    config = settings();
  } catch (error) {
    // A replay must work where the secrets are not.
    if (!recording.isReplay || options.config !== undefined) throw error;
    config = recording.config;
  }
  const harness = new SourceHarness(
    definition,
    config,
    recording,
    options.host,
    file !== undefined && !recording.isReplay,
  );
  const all = await harness.use((source) => source.streamNames());
  const streams: SourceReport["streams"] = [];
  for (const stream of options.choose?.(all) ?? options.streams ?? all)
    streams.push(await examineStream(harness, stream));

  const failures = streams.flatMap(({ checks }) => checks.filter(({ status }) => status === "failed"));
  // A recording from which the source could not even read is not saved.
  const isWorthKeeping = !recording.isReplay && !failures.some(({ check }) => check === "read");
  const isSaved = file !== undefined && isWorthKeeping && recording.save(file, config);
  return {
    status: failures.length > 0 ? "failed" : "passed",
    mode: recording.isReplay ? "replayed" : isSaved ? "recorded" : "live",
    streams,
  };
}

async function examineStream(harness: SourceHarness, stream: string): Promise<SourceReport["streams"][number]> {
  const result: SourceReport["streams"][number] = { stream, records: 0, checks: [] };
  const add = (check: string, { status, detail }: Finding): unknown =>
    result.checks.push({ check, status, detail: redact(detail) });
  try {
    const info = await harness.use((source) => source.describe(stream));
    const whole = await harness.read(stream, null, harness.recording.now);
    result.records = whole.records.length;
    if (whole.records.length === 0) add("read", { status: "skipped", detail: "no records, so nothing was checked" });
    else for (const [name, check] of Object.entries(CHECKS)) add(name, await check({ harness, stream, info, whole }));
  } catch (error) {
    const kind = failureKind(error);
    if (kind === "config" || (error as Error).name === "AbortError") throw error;
    add("read", { status: kind === "unavailable" ? "skipped" : "failed", detail: describeError(error) });
  }
  return result;
}
