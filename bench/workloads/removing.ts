import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { type BenchProject, expectEqual, inRounds, type Timed, withProject } from "../harness.js";
import { type MessageApi, withMessages } from "../message-api.js";
import { distinctKeys, message } from "../messages.js";
import { medianSeconds, peakMegabytes, report, reportGrowth } from "../report.js";
import { RECORDS, spelled } from "../settings.js";

const [KEEPING, KEEPING_NONE] = ["refresh --remove of a tenth", "the same with keep_removed: 0"];

/** Times everything on a table of `count` messages, of which `fewer` serves nine tenths. */
function timeAll(count: number, all: MessageApi, fewer: MessageApi): Promise<Record<string, Timed>> {
  const [before, after] = [distinctKeys(count), distinctKeys(count * 0.9)];
  return withProject(all.connection, async (project) => {
    const run = (connection: string, command: string): Promise<Timed> =>
      project.connector(...command.split(" "), "--connection", connection);
    const expectRows = async (connection: string, expected: number, where = "true"): Promise<void> => {
      const { stdout } = await project.connector(
        "sql",
        `select count(*) as n from messages where ${where}`,
        "--json",
        "--connection",
        connection,
      );
      expectEqual(`The rows of ${connection}`, JSON.parse(stdout)[0].n, expected);
    };
    const figures: Record<string, Timed> = {};
    configure(project, all);
    figures["first sync"] = await run("first", "sync");
    for (const name of ["keeping", "plain", "marking"]) figures.copy = await run(name, "copy --from first");
    await expectRows("marking", before);

    configure(project, fewer);
    figures[KEEPING] = await run("keeping", "refresh --remove");
    figures[KEEPING_NONE] = await run("plain", "refresh --remove");
    for (const name of ["keeping", "plain"]) await expectRows(name, after);
    figures.restore = await run("keeping", "restore");
    await expectRows("keeping", before);

    for (const command of ["refresh --remove --hold", "diff", "refresh --publish"])
      figures[`${command}, with marks`] = await run("marking", command);
    await expectRows("marking", after, "_deleted_at is null");
    const { guid } = message(0).from as { guid: string };
    figures.erase = await run("first", `erase --where from.guid=${guid} --yes`);
    await expectRows("first", 0, `contains(cast("from" as varchar), '"${guid}"')`);
    return figures;
  });
}

function configure({ directory }: BenchProject, { connection }: MessageApi): void {
  const settings = { first: {}, keeping: {}, plain: { keep_removed: 0 }, marking: { deletes: "mark" } };
  const connections = Object.entries(settings).map(([name, messages]) => [
    name,
    { ...connection, destination: { type: "duckdb", config: { path: `${name}.duckdb` } }, streams: { messages } },
  ]);
  writeFileSync(join(directory, "connector.yaml"), stringify({ connections: Object.fromEntries(connections) }));
}

/** Holding, restoring, marking, erasing and copying on DuckDB, at two sizes. */
export default function removing(): Promise<void> {
  return reportGrowth(RECORDS, async (count) => {
    const runs = await withMessages(count, (all) =>
      withMessages(count * 0.9, (fewer) => inRounds(() => timeAll(count, all, fewer))),
    );
    const seconds = (name: string): number => medianSeconds(runs[name] ?? []);
    const size = spelled(count);
    report(
      `${size}: a Remove that keeps its rows, against one that does not`,
      seconds(KEEPING) / seconds(KEEPING_NONE),
      "x",
      { atMost: 1.15 },
    );
    report(`${size}: a copy, against the first sync`, seconds("copy") / seconds("first sync"), "x", { atMost: 1 });
    return Object.fromEntries(
      Object.entries(runs).map(([name, timed]) => [
        name,
        { seconds: seconds(name), megabytes: peakMegabytes(timed), stdout: "" },
      ]),
    );
  });
}
