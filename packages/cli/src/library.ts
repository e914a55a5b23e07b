import { ConnectorError, describeError, failureKind, maskError, redact } from "connector/contracts";
import * as runner from "connector/runner";
import { connectors } from "./registry.js";

export { JobError, type JobResult, type RunEvent, type StreamResult } from "connector/runner";
export { ConfigError, ConnectorError, ExactNumber } from "connector/sdk";

/** A command's options, in which `connectors` may stand in for the built-in ones. */
type Options<Needed> = Omit<Needed, "connectors"> & { connectors?: Partial<runner.Connectors> };
type Command<Needed, Result> = (
  ...options: object extends Options<Needed> ? [Options<Needed>?] : [Options<Needed>]
) => Promise<Result>;

function withBuiltIns<Needed extends runner.ConnectionOptions, Result>(
  command: (options: Needed) => Promise<Result>,
): Command<Needed, Result> {
  return (...[options]) =>
    command({ ...options, connectors: { ...connectors, ...options?.connectors } } as Needed).catch(rethrowMasked);
}

/** A source or a driver may throw anything, and the caller may print it. */
function rethrowMasked(error: unknown): never {
  if (error instanceof runner.JobError) throw error;
  if (error instanceof ConnectorError) throw maskError(error, redact);
  throw new ConnectorError(failureKind(error), describeError(error), { cause: error });
}

export const sync = withBuiltIns(runner.sync);
export const dryRun = withBuiltIns(runner.dryRun);
export const refresh = withBuiltIns(runner.refresh);
export const abandon = withBuiltIns(runner.abandon);
export const backfill = withBuiltIns(runner.backfill);
export const clear = withBuiltIns(runner.clear);
export const restore = withBuiltIns(runner.restore);
export const erase = withBuiltIns(runner.erase);
export const copy = withBuiltIns(runner.copy);
export const rename = withBuiltIns(runner.rename);
export const check = withBuiltIns(runner.check);
export const discover = withBuiltIns(runner.discover);
// Imported on use, so that a program that only syncs does not load the scheduler.
export const status = withBuiltIns(async (options: runner.ConnectionOptions) =>
  (await import("connector/report")).status(options),
);
export const history = withBuiltIns(runner.history);
export const generations = withBuiltIns(runner.generations);
export const diff = withBuiltIns(runner.diff);
export const query = withBuiltIns(runner.query);
