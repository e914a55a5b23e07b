import { count, counted } from "connector/contracts";
import type { JobResult } from "connector/runner";
import { table } from "./table.js";

export function jobSummary({ streams }: JobResult): string[] {
  const rows = streams.map((each) => [each.stream, each.table, each.status, each.rows, each.generation, each.position]);
  const notes = streams.flatMap(
    ({ stream, status, reason, removed, lost, flagged, withoutCursor, withoutKey, erased, heldIn, restorableUntil }) =>
      [
        status === "skipped" && `skipped, as ${reason}`,
        removed > 0 && `${counted(removed, "row")} removed`,
        restorableUntil && `\`connector restore\` can bring back what it took until ${restorableUntil}`,
        heldIn &&
          `held in ${heldIn}. Look with \`connector diff\`, then run \`connector refresh --publish\` or \`--abandon\``,
        erased > 0 && `${counted(erased, "record")} left out, as erased`,
        lost > 0 && `${counted(lost, "record")} lost to a stored version that comes first by order_by or the cursor`,
        flagged > 0 && `${counted(flagged, "row")} had a value that did not fit; see the _meta column`,
        withoutCursor > 0 && `${count(withoutCursor)} of the records had no cursor value`,
        withoutKey > 0 && `${count(withoutKey)} of the records had no key, and were told apart by their content`,
      ].flatMap((note) => (note ? `${stream}: ${note}` : [])),
  );
  return [...table(["stream", "table", "result", "rows", "generation", "position"], rows), ...notes];
}
