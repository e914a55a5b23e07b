import { Archive } from "connector/archive";
import type { Connection } from "./connection.js";

export function openArchive(connection: Connection, name = connection.name): Archive | undefined {
  const { project, settings } = connection;
  if (!settings.archive) return undefined;
  const archive = new Archive(settings.archive, {
    connection: name,
    directory: project.file.directory,
    timeout: settings.request_timeout,
  });
  connection.onClose(() => archive.close());
  return archive;
}
