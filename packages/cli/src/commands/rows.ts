import type { Command } from "commander";
import { ConfigError, counted } from "connector/contracts";
import { repeated } from "connector/flags";
import {
  type CopyResult,
  copy,
  type EraseOptions,
  type EraseResult,
  erase,
  type RestoreResult,
  restore,
} from "connector/runner";
import { action } from "../action.js";
import { confirmErasing } from "../confirm-erasing.js";
import { table } from "../output/table.js";

/** The commands that add or take rows without reading the source. */
export function addRowCommands(program: Command): void {
  program
    .command("restore")
    .summary("bring back what a refresh removed")
    .description(
      "Brings back the rows that the last refresh or backfill removed, in their old generation. It only adds.",
    )
    .option("--all", "also what earlier ones removed, as far as it still waits")
    .action(
      action<{ all?: true }>(async (common, { all }) => {
        const result = await restore({ ...common, all });
        return { data: result, lines: () => restoreLines(result) };
      }),
    );

  program
    .command("erase")
    .summary("remove one person, and keep them out")
    .description(
      "Removes the records that have one value from tables, refreshes and the archive, after confirmation. No later load stores them.",
    )
    .requiredOption("--where <field=value>", "a field or a path, and the value in clear", repeated)
    .option("-y, --yes", "do not ask")
    .addHelpText("after", "\nExample:\n  connector erase --where from.guid=x:123")
    .action(
      action<{ where: [string, ...string[]]; yes?: true }>(async (common, { where: [where, ...more], yes }) => {
        if (more.length > 0) throw new ConfigError("erase takes one --where. Run it once for each value");
        const result = await erase({ ...common, where, confirm: yes ? undefined : confirmErase });
        return { data: result, lines: () => eraseLines(result) };
      }),
    );

  program
    .command("copy")
    .summary("fill tables from another connection's")
    .description(
      "Copies rows, generations and positions into this connection's empty tables, so that its next sync reads only what is new.",
    )
    .requiredOption("--from <connection>", "the connection that has loaded them")
    .addHelpText("after", "\nExample:\n  connector copy --from trial --connection prod")
    .action(
      action<{ from: string }>(async (common, { from }) => {
        const result = await copy({ ...common, from });
        return { data: result, lines: () => copyLines(result, from) };
      }),
    );
}

function restoreLines({ streams }: RestoreResult): string[] {
  if (streams.length === 0)
    return ["Nothing was restored: the last removal is back already or has expired, or there was none"];
  return streams.flatMap(({ stream, restored, from, stillWaiting }) => [
    `${stream}: restored ${restored === null ? "the rows" : counted(restored, "row")} that ${from.map(({ command, at }) => `\`${command}\` took at ${at}`).join(" and ")}`,
    ...(stillWaiting > 0
      ? [`${stream}: --all also brings back what ${counted(stillWaiting, "earlier run")} removed`]
      : []),
  ]);
}

function describeRows(streams: EraseResult["streams"]): string[] {
  return streams.flatMap(({ table: name, rows, rowsBeside }) => [
    ...(rows > 0 ? [`${counted(rows, "row")} of ${name}`] : []),
    ...(rowsBeside > 0 ? [`${counted(rowsBeside, "row")} held or waiting beside ${name}`] : []),
  ]);
}

const confirmErase: NonNullable<EraseOptions["confirm"]> = ({ field, streams, archive, outOfReach }) => {
  const found = describeRows(streams);
  return confirmErasing(
    `${found.length > 0 ? `That ${field} is in ${found.join(", ")}. This erases those, with their earlier versions` : `No row has that ${field}. This erases nothing from the tables`}` +
      `${archive ? `, and any such records in the archive ${archive}` : ""}. It keeps the value out of every later load, and cannot be undone. ` +
      `It cannot reach ${outOfReach.join("; ")}.`,
  );
};

function eraseLines({ field, streams, archivedRecords, outOfReach }: EraseResult): string[] {
  const erased = [
    ...describeRows(streams),
    ...(archivedRecords > 0 ? [`${counted(archivedRecords, "record")} of the archive`] : []),
  ];
  return [
    ...(erased.length > 0 ? erased.map((what) => `Erased ${what}`) : [`No row has that ${field}`]),
    "Later loads leave such records out",
    `Out of reach: ${outOfReach.join("; ")}`,
  ];
}

function copyLines({ streams, skipped }: CopyResult, from: string): string[] {
  const rows = streams.map((each) => [each.stream, each.table, each.rows, each.generation, each.position]);
  return [
    ...table(["stream", "table", "rows", "generation", "position"], rows),
    ...streams.flatMap(({ stream, flagged }) =>
      flagged > 0 ? `${stream}: ${counted(flagged, "row")} had a value that did not fit; see the _meta column` : [],
    ),
    ...streams.flatMap(({ stream, erased }) =>
      erased > 0 ? `${stream}: ${counted(erased, "row")} left out, as erased` : [],
    ),
    ...skipped.map((stream) => `${stream}: skipped, as ${from} has not loaded it`),
  ];
}
