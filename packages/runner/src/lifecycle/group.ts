import { keepsVersions } from "./start-rereading.js";
import type { Findings, KnownTable, Work } from "./types.js";

// The rules of a refresh that concern several of its streams at once.

interface Started {
  table: KnownTable;
  work: Work;
  findings: Findings;
}

/** A Remove takes no version from a historical table, so it has a point there only if some table needs rebuilding. */
export function assertWorthStarting(all: Started[], unfinished: Started[]): void {
  const pointless = unfinished.find(
    ({ work: { goal, plan } }) => goal.kind === "refresh" && goal.aim?.mode === "remove" && plan.write === "historical",
  );
  const needsIt = ({ table, work, findings }: Started): boolean =>
    Boolean(findings.needsRebuild || work.plan.privacy || table.saved?.intent);
  if (pointless && !all.some(needsIt)) throw keepsVersions(pointless.work.plan.stream);
}

/** Those of the streams that an interrupted job had finished, where this job resumes it for the others. */
export function wasDoneEarlier<Each extends Pick<Started, "table">>(streams: Each[]): Each[] {
  const resumed = new Set(streams.map(({ table }) => table.saved?.intent && table.state.intent?.job));
  return streams.filter(
    ({ table: { saved } }) => saved?.table.finished && !saved.intent && resumed.has(saved.table.finished.job),
  );
}
