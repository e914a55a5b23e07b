import { count } from "connector/contracts";
import type { Status, StreamStatus } from "connector/report";
import { formatDuration } from "connector/time";
import { table } from "./table.js";

export function statusLines({ streams, requests, notes }: Status): string[] {
  return [
    ...streamLines(streams),
    ...requests.map(
      ({ api, month, requests: sent, quota }) =>
        `Requests to ${api} in ${month}: ${count(sent)}${quota ? ` of ${count(quota)}` : ""}`,
    ),
    ...notes.map((note) => `Note: ${note}`),
  ];
}

function streamLines(streams: StreamStatus[]): string[] {
  const rows = streams.map(({ stream, table: name, generation, position, syncedAt, health }) => {
    const age = syncedAt === null ? undefined : Date.now() - Date.parse(syncedAt);
    const synced = age === undefined ? "never" : age < 0 ? "in the future" : `${formatDuration(age)} ago`;
    return [stream, name, generation, position, synced, health];
  });
  const notes = streams.flatMap(({ stream, problem, unfinished }) => {
    if (problem) return `${stream}: ${problem}`;
    if (!unfinished) return [];
    if (unfinished.held && unfinished.readComplete)
      return `${stream}: a refresh is held since ${unfinished.startedAt} (generation ${unfinished.generation}), in the table ${unfinished.table}. Look with \`connector diff\`, then run \`connector refresh --publish\` or \`--abandon\``;
    const reached = unfinished.readComplete
      ? "has read everything"
      : `has reached ${unfinished.position ?? "no checkpoint"}`;
    return `${stream}: \`connector ${unfinished.command}\` is unfinished since ${unfinished.startedAt} (generation ${unfinished.generation}), and ${reached}${unfinished.table && unfinished.readComplete ? ` into the table ${unfinished.table}` : ""}`;
  });
  const waiting = streams.flatMap(({ stream, restorable }) =>
    restorable
      .slice(-1)
      .map(
        ({ command, at, until }) =>
          `${stream}: \`connector restore${restorable.length > 1 ? " [--all]" : ""}\` can bring back what \`${command}\` took at ${at}, until ${until}`,
      ),
  );
  return [...table(["stream", "table", "generation", "position", "synced", "freshness"], rows), ...notes, ...waiting];
}
