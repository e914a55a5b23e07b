import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeAirbyteFile } from "../airbyte-file.js";
import { script, withFolder } from "../harness.js";
import { withMessages } from "../message-api.js";
import { distinctKeys, unrepeatedMessage } from "../messages.js";
import { distinctSales, type SalesFormat, withSales } from "../sales.js";
import { RECORDS, spelled } from "../settings.js";
import type { Musts, Race } from "./race.js";
import { MESSAGES, SALES, type Warehouse } from "./tables.js";

export interface Workload extends Pick<Race, "warehouse" | "musts" | "idleMusts"> {
  withInput(work: (input: Omit<Race, keyof Workload>) => Promise<void>): Promise<void>;
}

const COUNT = spelled(RECORDS);
const TWICE_TUNED_DLT: Musts = { "tuned-dlt": 2, "arrow-dlt": null };

const api: Workload["withInput"] = (work) =>
  withMessages(RECORDS, ({ url, connection }) =>
    work({ title: `${COUNT} messages`, connection, input: url, table: MESSAGES, rows: distinctKeys(RECORDS) }),
  );

const file = (format: SalesFormat, warehouse: Warehouse): Workload => ({
  warehouse,
  musts: { ...TWICE_TUNED_DLT, ingestr: null },
  withInput: (work) =>
    withSales(format, RECORDS, (input, connection) =>
      work({ title: `${COUNT} rows of ${format}`, connection, input, table: SALES, rows: distinctSales(RECORDS) }),
    ),
});

const replay: Workload["withInput"] = (work) =>
  withFolder((directory) => {
    const [lines, input] = [join(directory, "messages.jsonl"), join(directory, "source-replay")];
    // PyAirbyte does not merge two records of one read, so the tables can only agree if no key repeats.
    writeAirbyteFile(lines, RECORDS, 10_000, unrepeatedMessage);
    const command = [process.execPath, script("replay.js"), lines].map((word) => `'${word.replaceAll("'", "'\\''")}'`);
    writeFileSync(input, `#!/bin/sh\nexec ${command.join(" ")} "$@"\n`, { mode: 0o755 });
    const connection = { source: { type: "airbyte", command: [input] } };
    return work({ title: `${COUNT} replayed records`, connection, input, table: MESSAGES, rows: RECORDS });
  });

export const WORKLOADS: Record<string, Workload> = {
  "api-duckdb": {
    warehouse: "DuckDB",
    musts: { "tuned-dlt": 3.5, "arrow-dlt": 2 },
    idleMusts: { "tuned-dlt": 2, "arrow-dlt": null },
    withInput: api,
  },
  "api-postgres": { warehouse: "Postgres", musts: TWICE_TUNED_DLT, withInput: api },
  "csv-duckdb": file("csv", "DuckDB"),
  "csv-postgres": file("csv", "Postgres"),
  "jsonl-duckdb": file("jsonl", "DuckDB"),
  "jsonl-postgres": file("jsonl", "Postgres"),
  replay: { warehouse: "DuckDB", musts: { pyairbyte: 3 }, withInput: replay },
};
