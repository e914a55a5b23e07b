import { resolve } from "node:path";
import { ConfigError } from "connector/contracts";
import { GeneratedFile } from "connector/project";
import type { ConnectionOptions } from "connector/runner";
import { parseTime } from "connector/time";
import { gather } from "./gather.js";
import { OPENING, page } from "./page.js";
import { verdictOf } from "./verdict.js";

export const reportFile = (path: string): GeneratedFile => new GeneratedFile(resolve(path), OPENING);

export async function writeReport(
  options: ConnectionOptions,
  flags: { out: string; since: string },
): Promise<{ file: string; verdict: string }> {
  const now = Date.now();
  const since = parseTime(flags.since, now);
  if (since >= now) throw new ConfigError("--since must be in the past");
  const file = reportFile(flags.out);
  file.assertReplaceable();
  const connections = await gather(options, { from: since, to: now });
  options.signal?.throwIfAborted();
  file.write(page(connections, now));
  return { file: file.path, verdict: verdictOf(connections).text };
}
