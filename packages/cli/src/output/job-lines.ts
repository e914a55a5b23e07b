import { count, counted } from "connector/contracts";
import type { JobRecord } from "connector/project";
import { formatDuration } from "connector/time";

/** One job of `history`, with its attempts. */
export function jobLines({ id, command, status, startedAt, endedAt, error, attempts }: JobRecord): string[] {
  const took = endedAt ? ` in ${formatDuration(Date.parse(endedAt) - Date.parse(startedAt))}` : "";
  const lines = attempts.map((attempt) => {
    const window = attempt.windowFrom ? `, ${attempt.windowFrom} to ${attempt.windowTo}` : "";
    const others = (["removed", "lost"] as const).map((what) =>
      attempt[what] > 0 ? `, ${count(attempt[what])} ${what}` : "",
    );
    return `  ${attempt.stream}, attempt ${attempt.number}: ${attempt.status}, ${counted(attempt.rows, "row")}${others.join("")}${window}${attempt.error ? `: ${attempt.error}` : ""}`;
  });
  return [
    `${startedAt}  ${command}: ${status}${took} (job ${id})`,
    ...lines,
    ...(error && attempts.length === 0 ? [`  ${error}`] : []),
  ];
}
