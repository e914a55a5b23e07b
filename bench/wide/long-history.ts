import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { JobHistory } from "../../packages/project/src/ledger/job-history.js";
import { Ledger } from "../../packages/project/src/ledger/ledger.js";
import { expectEqual, type Timed, withProject } from "../harness.js";
import { withMessages } from "../message-api.js";

const SUCCESS = {
  status: "succeeded",
  rows: 0,
  flagged: 0,
  removed: 0,
  lost: 0,
  generation: 0,
  windowFrom: null,
  windowTo: null,
  error: null,
};

function addJobs(stateDirectory: string, count: number): void {
  const ledger = new Ledger(stateDirectory, console.error);
  const history = new JobHistory(ledger, "bench");
  ledger.exclusively(() => {
    for (let added = 0; added < count; added++) {
      const id = randomUUID();
      history.startJob(id, "sync");
      history.updateAttempt(history.startAttempt(id, "messages"), SUCCESS);
      history.endJob(id, "succeeded");
    }
  });
  ledger.close();
}

/** The commands that read the ledger, when it holds this many jobs. */
export function timeLongHistory(jobs: number): Promise<Record<string, Timed>> {
  return withMessages(100, ({ connection }) =>
    withProject(connection, async ({ directory, connector, library }) => {
      await connector("sync");
      addJobs(join(directory, "state"), jobs);
      const status = await connector("status", "--json");
      const called = await library("status");
      for (const { stdout } of [status, called]) expectEqual("Staleness", JSON.parse(stdout).streams[0].stale, false);
      const history = await connector("history", "--json");
      expectEqual("Counting the listed jobs", JSON.parse(history.stdout).length, Math.min(20, jobs + 1));
      return { status, "status, through the library": called, history };
    }),
  );
}
