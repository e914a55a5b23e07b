import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { reportFile } from "connector/report";
import { type Simulator, startSimulator } from "connector/sprout-simulator";
import { runProgram } from "connector/subprocess";
import { isoTime, parseTime } from "connector/time";
import { stringify } from "yaml";

const BY_GENERATION = "select _generation_id, count(*) as messages from messages group by 1 order by 1";

/** Runs the main commands, as a user would type them, in a temporary folder. */
export async function tour(signal: AbortSignal): Promise<void> {
  const simulator = await startSimulator({ requestsPerMinute: Infinity, seededChanges: false });
  const directory = mkdtempSync(join(tmpdir(), "connector-demo-"));
  const connector = async (...args: string[]): Promise<void> => {
    console.log(`\n$ connector ${args.map((arg) => (arg.includes(" ") ? `"${arg}"` : arg)).join(" ")}`);
    await runProgram([process.execPath, process.argv[1] as string, ...args], { directory, signal });
  };
  try {
    await steps(simulator, directory, connector);
  } finally {
    await simulator.close();
    rmSync(directory, { recursive: true, force: true });
  }
}

async function steps(
  simulator: Simulator,
  directory: string,
  connector: (...args: string[]) => Promise<void>,
): Promise<void> {
  const ago = (age: string): string => isoTime(parseTime(age, Date.now()));
  const source = {
    type: "sprout",
    config: { token: simulator.token, base_url: simulator.url, start_date: ago("30d"), requests_per_minute: 6000 },
  };
  const streams = { messages: {}, profiles: {}, tags: {} };
  writeFileSync(join(directory, "connector.yaml"), stringify({ connections: { simulated: { source, streams } } }));
  const old = simulator.addMessage({ guid: "demo:old", created_time: ago("20d"), text: "Where is my order?" });
  const doomed = simulator.addMessage({ guid: "demo:doomed", created_time: ago("10d"), text: "Posted by mistake" });
  const followed =
    "select guid, text, internal->'tags' as tags, _generation_id from messages where guid like 'demo:%' order by created_time";

  console.log("# Sprout Social into DuckDB. The API is a simulator on this machine, and all its data is invented.");
  await connector("sync", "--as-of", "2h");
  await connector("sql", followed);

  console.log("\n# In Sprout, a message arrives, one that is 20 days old gets a tag, and a third is deleted.");
  simulator.addMessage({ guid: "demo:new", created_time: ago("1h"), text: "Thanks, it came today" });
  simulator.tagMessage(old.guid, 401, ago("1h"));
  simulator.deleteMessage(doomed.guid);
  await connector("sync", "--stream", "messages");
  await connector("sql", followed);

  console.log(
    "\n# Sprout does not report deletes. A refresh that retains leaves the deleted message in its old generation.",
  );
  await connector("refresh", "--retain", "--stream", "messages");
  await connector("sql", BY_GENERATION);
  await connector("diff", "--stream", "messages");

  console.log(
    "\n# A refresh that removes loads beside the live table. Hold it, and you can look before it swaps the rows.",
  );
  await connector("refresh", "--remove", "--hold", "--stream", "messages");
  await connector("diff", "--stream", "messages");
  await connector("refresh", "--publish", "--stream", "messages");
  await connector("sql", BY_GENERATION);

  console.log("\n# What it removed waits for a week, so it can be taken back.");
  await connector("restore", "--stream", "messages");
  await connector("sql", followed);

  console.log("\n# One page shows all of this: freshness, runs, windows and generations.");
  const report = reportPath();
  await connector("report", "--since", "1d", "--out", report);
  console.log("\n# To go on by yourself: npx connector init --demo, then npx connector sync");
  console.log(`# Open the report in a browser: ${pathToFileURL(report)}`);
}

/** In the folder that the demo was started from, under the first name that no file of the user's has. */
function reportPath(number = 1): string {
  const file = reportFile(`connector-report-demo${number > 1 ? `-${number}` : ""}.html`);
  return file.isReplaceable() ? file.path : reportPath(number + 1);
}
