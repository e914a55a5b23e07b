export { type BackfillOptions, backfill } from "./commands/backfill.js";
export { type AbandonResult, abandon, type ClearOptions, type ClearResult, clear } from "./commands/clear.js";
export { exportCursors, importCursors } from "./commands/cursors.js";
export { type DryRun, dryRun } from "./commands/dry-run.js";
export { diff, type Generation, generations, type StreamDiff, type StreamGenerations } from "./commands/generations.js";
export { type CheckResult, check, type DiscoveredStream, discover, query } from "./commands/inspect.js";
export { receive } from "./commands/receive.js";
export { type RefreshOptions, refresh } from "./commands/refresh.js";
export { type RenameOptions, type RenameResult, rename } from "./commands/rename.js";
export { history, type Status, type StreamStatus, status } from "./commands/status.js";
export { type SyncOptions, sync } from "./commands/sync.js";
export { Project } from "./config/project.js";
export { projectSchema } from "./config/project-schema.js";
export { connectionSchema } from "./config/schema.js";
export { suggest } from "./config/suggest.js";
export { Connection, type ConnectionOptions, type Connectors } from "./connection.js";
export type { RunEvent } from "./events.js";
export { JobError, type JobResult, type StreamResult } from "./jobs/results.js";
export type { AttemptRecord, JobRecord } from "./ledger/job-history.js";
export { openArchive } from "./open-archive.js";
export { planPrivacy } from "./privacy/plan-privacy.js";
export { readProtected } from "./privacy/read-protected.js";
export type { Agenda } from "./schedules/agenda.js";
export type * from "./schedules/index.js";

// Loaded on request, so that no other command waits for the cron and holiday libraries.
export const loadSchedules = (): Promise<typeof import("./schedules/index.js")> => import("./schedules/index.js");
export const loadAgenda = (): Promise<typeof import("./schedules/agenda.js")> => import("./schedules/agenda.js");
export const loadScheduleSchemas = (): Promise<typeof import("./schedules/schema.js")> =>
  import("./schedules/schema.js");
export const loadAirflow = (): Promise<typeof import("./airflow/generate.js")> => import("./airflow/generate.js");
