// Preloaded into the command, so that Snowflake answers at once and a PUT keeps its file in ./stage.
// Everything above the driver's connection is the product's own code, and the driver is still imported.
import { linkSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { Warehouse } from "connector/warehouse";
import type { Connection, StatementOption } from "snowflake-sdk";
import { loadSdk } from "../packages/destination-snowflake/src/sdk.js";
import { stayOnLoopback } from "../test/snowflake-emulator/loopback.js";

let staged = 0;
let rowsToCopy = 0;

/** The one value of a statement's result, after the name of its column. */
function answer({ sqlText, cwd = "" }: StatementOption): [string, unknown] | undefined {
  const file = /^PUT 'file:\/\/(.*?)'/.exec(sqlText)?.[1];
  if (file) {
    linkSync(join(cwd, file), join("stage", `${staged++}.gz`));
    return ["status", "UPLOADED"];
  }
  if (sqlText.startsWith("COPY")) return ["rows_loaded", rowsToCopy];
  return /^(UPDATE|MERGE)/.test(sqlText) ? ["number of rows", 1] : undefined;
}

function execute(statement: StatementOption): void {
  const [name, value] = answer(statement) ?? [];
  const column = { getName: () => name?.toUpperCase(), isNumber: () => false, isVariant: () => false };
  statement.complete?.(undefined, { getColumns: () => (name ? [column] : []) } as never, name ? [[value]] : []);
}

// The benchmark counts the staged lines afterwards, off the clock.
const { commit } = Warehouse.prototype;
Warehouse.prototype.commit = function (request) {
  for (const step of request.changes.flatMap(({ steps }) => steps))
    if (step.kind === "load") rowsToCopy = step.load.files.reduce((sum, { rows }) => sum + rows, 0);
  return commit.call(this, request);
};

stayOnLoopback();
mkdirSync("stage");
const atOnce = (done: () => void): void => done();
(await loadSdk()).createConnection = () => ({ connect: atOnce, destroy: atOnce, execute }) as unknown as Connection;
