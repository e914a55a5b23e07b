import type { Archive } from "connector/archive";
import type { JobHistory } from "connector/project";
import type { ConnectionOptions } from "../connection.js";
import type { Opener } from "../tables/open-tables.js";

export interface JobOptions extends ConnectionOptions {
  /** A UUID. Running the same one again goes on with that job, and skips the streams that it finished. */
  jobId?: string;
  /** Durations that take the place of each stream's own. */
  overlap?: string;
  buffer?: string;
}

/** One command's work on a connection's streams. */
export interface Job extends Opener {
  archive?: Archive;
  history: JobHistory;
  /** What has made its streams fail. */
  errors: Set<unknown>;
}
