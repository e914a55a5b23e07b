import { type ConnectionOptions, exportCursors, importCursors, type JobResult } from "connector/runner";
import { unwrapCursors, wrapCursor } from "./airbyte/state-document.js";
import { readJsonFile } from "./read-json-file.js";

/** The committed positions, in the source's own format if it has one, and otherwise in Airbyte's. */
export function exportState(options: ConnectionOptions): Promise<unknown> {
  return exportCursors({
    ...options,
    encode: async (source, cursors) =>
      source.exportState?.(cursors) ?? [...cursors].map(([stream, cursor]) => wrapCursor(stream, cursor)),
  });
}

/** Starts streams that have no position yet from a file in that format. */
export function importState(
  options: ConnectionOptions & { file: string; withoutHistory?: boolean },
): Promise<JobResult> {
  const document = readJsonFile(options.file);
  return importCursors({
    ...options,
    decode: (source, streams) => source.importState?.(document, streams) ?? unwrapCursors(document),
  });
}
