// A Singer tap that sends some records, bookmarks the time and fails. Its configuration says which records.
import { appendFileSync, readFileSync } from "node:fs";

const { sends, key } = JSON.parse(readFileSync(process.argv[process.argv.indexOf("--config") + 1], "utf8"));
const say = (message) => console.log(JSON.stringify(message));

if (process.argv.includes("--discover")) {
  const text = { type: "string" };
  const metadata = { "table-key-properties": key, "valid-replication-keys": ["at"] };
  const schema = { properties: { id: { type: "integer" }, at: text, fetched: text } };
  say({ streams: [{ stream: "items", schema, metadata: [{ breadcrumb: [], metadata }] }] });
} else {
  appendFileSync("reads", "x");
  const read = readFileSync("reads").length;
  const [now, then] = [new Date().toISOString(), "2026-01-01T00:00:00Z"];
  const records = {
    "its last record": [{ id: 1, at: then }],
    "it with the time of reading": [{ id: 1, at: then, fetched: now }],
    "it with the time as its cursor": [{ id: 1, at: now }],
    "a shuffled overlap": Array.from({ length: 500 }, (_, index) => ({ id: (index + read) % 500, at: then })),
    "only what has just arrived": [{ id: read, at: now }],
  }[sends];
  for (const record of records) say({ type: "RECORD", stream: "items", record });
  // The test must end even if the runner never gives up.
  if (read < 20) {
    say({ type: "STATE", value: { bookmarks: { items: { at: now } } } });
    process.exitCode = 1;
  }
}
