export { Connection, type ConnectionOptions, type Connectors } from "./connection.js";
export type { RunEvent } from "./events.js";
export { firstRecords } from "./first-records.js";
export { openArchive } from "./open-archive.js";
export { type BackfillOptions, backfill } from "./operations/backfill.js";
export { type AbandonResult, abandon, type ClearOptions, type ClearResult, clear } from "./operations/clear.js";
export { type CopyOptions, type CopyResult, copy } from "./operations/copy.js";
export { exportCursors, importCursors } from "./operations/cursors.js";
export { diff, type StreamDiff } from "./operations/diff.js";
export { type DryRun, dryRun } from "./operations/dry-run.js";
export { type EraseOptions, type EraseResult, erase } from "./operations/erase.js";
export {
  type Generation,
  generations,
  type StreamGenerations,
} from "./operations/generations.js";
export { type CheckResult, check, type DiscoveredStream, discover, query } from "./operations/inspect.js";
export { receive } from "./operations/receive.js";
export { type RefreshOptions, refresh } from "./operations/refresh.js";
export { type RenameOptions, type RenameResult, rename } from "./operations/rename.js";
export { type RestoreOptions, type RestoreResult, restore } from "./operations/restore.js";
export { history, type StreamFacts, streamFacts } from "./operations/status.js";
export { type SyncOptions, sync } from "./operations/sync.js";
export { maskProtected } from "./privacy/message-mask.js";
export type { JobOptions } from "./run/job.js";
export { JobError, type JobResult, type StreamResult } from "./run/results.js";
