import { join, relative } from "node:path";
import { counted } from "connector/contracts";
import { Connection, type ConnectionOptions } from "connector/runner";
import { examineSource, type SourceReport } from "connector/sdk";
import type { Output } from "../action.js";
import { showingRequests } from "./show-requests.js";

const MARKS = { passed: "ok  ", failed: "FAIL", skipped: "-   " };

export function testConnection(
  common: ConnectionOptions,
  flags: { record?: true; recording?: string; verbose?: true },
): Promise<Output> {
  return Connection.use(showingRequests(common, flags.verbose), async (connection) => {
    const { definition, settings, context } = await connection.unopenedSource();
    // A recording of some streams must not take the place of the whole one.
    const name = [connection.name, ...(common.streams ?? []).toSorted()].map(encodeURIComponent).join(".");
    const recording = flags.recording ?? join(context.directory, "recordings", `${name}.json`);
    const configured = connection.settings.streams && Object.keys(connection.settings.streams);
    const report = await examineSource(definition, settings, {
      recording,
      record: flags.record,
      host: context,
      choose: (all) => connection.choose(common.streams?.length ? all : (configured ?? all)),
    });
    return {
      data: { ...report, recording },
      lines: () => reportLines(report, relative(process.cwd(), recording)),
      exitCode: report.status === "passed" ? 0 : 1,
    };
  });
}

function reportLines({ status, mode, streams }: SourceReport, file: string): string[] {
  const origin = {
    recorded: `Recorded ${file}. Secrets are masked, but it holds the API's data: read it before you commit it`,
    replayed: `Replayed ${file}, with no network. To call the API again: connector test --record`,
    live: "No recording was kept",
  };
  return [
    ...streams.flatMap(({ stream, records, checks }) => [
      `${stream}: ${counted(records, "record")}`,
      ...checks.map((each) => `  ${MARKS[each.status]} ${each.check}: ${each.detail}`),
    ]),
    `${status === "passed" ? "Passed" : "Failed"}. ${origin[mode]}`,
  ];
}
