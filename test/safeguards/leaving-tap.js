// A Singer tap that exits while a process in another session holds its output.
import { spawn } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";

const { holds, script, code } = JSON.parse(readFileSync(process.argv[process.argv.indexOf("--config") + 1], "utf8"));
const stream = { stream: "items", schema: { properties: { id: { type: "integer" } } }, key_properties: ["id"] };

if (process.argv.includes("--discover")) {
  console.log(JSON.stringify({ streams: [{ tap_stream_id: "items", ...stream }] }));
} else {
  const stdio = ["stdin", "stdout", "stderr"].map((name) => (holds.includes(name) ? "inherit" : "ignore"));
  const left = spawn("sh", ["-c", script], { detached: true, stdio });
  left.unref();
  appendFileSync("left", `${left.pid}\n`);
  const records = Array.from({ length: 20_000 }, (_, id) => ({ type: "RECORD", stream: "items", record: { id } }));
  // Neither output ends with a newline, so its last line counts only once the pipe has ended.
  process.stdout.write([{ type: "SCHEMA", ...stream }, ...records].map((line) => JSON.stringify(line)).join("\n"));
  process.stderr.write("goodbye");
  process.exitCode = code;
}
