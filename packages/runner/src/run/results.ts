import { ConnectorError, type FailureKind } from "connector/contracts";
import type { RowCounts } from "../rows/row-encoder.js";
import { noRows } from "../rows/spool.js";

export interface Counts extends RowCounts {
  /** Rows that were removed or, in a historical table, closed with no successor. */
  removed: number;
  /** Records that were left out, because the table has a version that comes first in the order. */
  lost: number;
  /** Records that were left out, because they have a value that has been erased. */
  erased: number;
}

export const noCounts = (): Counts => ({ ...noRows(), removed: 0, lost: 0, erased: 0 });

/** The counts are of what this job committed. */
export interface StreamResult extends Counts {
  stream: string;
  table: string;
  status: "succeeded" | "skipped" | "failed";
  attempts: number;
  generation?: number;
  position?: string;
  /** The table that has the rows of the refresh which this job has left held. */
  heldIn?: string;
  /** Until when `restore` can bring back what this job removed. */
  restorableUntil?: string;
  /** Why it was skipped, or why it failed. */
  reason?: string;
  failure?: FailureKind;
}

export interface JobResult {
  jobId: string;
  connection: string;
  command: string;
  status: "succeeded" | "failed";
  streams: StreamResult[];
}

/** At least one stream failed. The others have done their work, as `result` shows. */
export class JobError extends ConnectorError {
  override name = "JobError";

  constructor(
    readonly result: JobResult,
    options?: ErrorOptions,
  ) {
    const failed = result.streams.filter(({ status }) => status === "failed");
    const reasons = [...new Set(failed.map(({ reason }) => reason))];
    const streamsOf = (reason?: string): string =>
      failed.flatMap((each) => (each.reason === reason ? each.stream : [])).join(", ");
    super(overallKind(result.streams), reasons.map((reason) => `${streamsOf(reason)}: ${reason}`).join("; "), options);
  }
}

function overallKind(streams: StreamResult[]): FailureKind {
  const kinds = streams.map(({ failure }) => failure);
  const kind =
    (["fatal", "transient", "config", "needs-person"] as const).find((each) => kinds.includes(each)) ?? "busy";
  // A configuration error promises that nothing was touched.
  return kind === "config" && streams.some(({ rows, status }) => rows > 0 || status === "succeeded") ? "fatal" : kind;
}
