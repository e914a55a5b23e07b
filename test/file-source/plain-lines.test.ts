import { sync } from "connector";
import { PlainRow } from "connector/sdk";
import fileSource from "connector/source-file";
import fc from "fast-check";
import { expect, test } from "vitest";
import { onEachDestination } from "../support/destinations.js";
import { times } from "../support/json-project.js";
import { createProject } from "../support/project.js";
import { salesProject } from "./support.js";

/** For each column, its usual values and then those that are nearly usual. */
const VALUES = {
  string: [
    [
      "Zoë 😀",
      "a, b; c|d",
      "two\nlines",
      "two\r\nlines",
      'say "hi"',
      '"',
      " padded ",
      "it's",
      "\\N",
      "\\.",
      "NULL",
      "",
    ],
    ["\ufeffmarked", "nul\0", "return\r", "a\tb", 'a,"",b'],
  ],
  integer: [
    ["0", "-7", "999999999999999999", ""],
    ["007", "-0", "9223372036854775808", "1.0", "1.5", " 4", "1 000", "n/a"],
  ],
  big_integer: [["12", `-${"9".repeat(38)}`, ""], [`1${"0".repeat(38)}`]],
  number: [
    ["0.25", "-1234.567", "999999999999999", "0.1000", ""],
    ["-0.0", "9007199254740993", "0.30000000000000004", "1e3", "1.234"],
  ],
  decimal: [
    ["12.50", "-0.000000001", "99999999999999999999999999999.999999999", "3", ""],
    ["0.0000000005", "-0", "$5", "(2.50)", "1,234.50", "1.234", `1${"0".repeat(29)}`],
  ],
  boolean: [
    ["true", "FALSE", "True", "1", "0", ""],
    ["yes", "tRue", "2", "on"],
  ],
  date: [
    ["2026-01-31", "2026-04-30", "1000-02-28", ""],
    ["2028-02-29", "2026-02-29", "2026-04-31", "31 Jan 2026", "2026-01-31T00:00:00Z"],
  ],
  timestamp: [
    ["2026-12-31T23:59:59Z", "2026-01-01T00:00:00.000000Z", "2026-03-30T08:00:00.5-13:30", ""],
    ["2026-01-01T00:00:00.1234567Z", "2026-01-01 08:00", "2026-01-01T24:00:00Z", "2026-01-01T08:00:00+14:00"],
  ],
  local_timestamp: [
    ["2026-01-31 08:00:00", "2026-01-31T08:00:00.120", ""],
    ["2026-01-31T08:00:00+02:00", "2026-01-31 8:00 PM"],
  ],
};
const TYPES = Object.keys(VALUES);
const HEADER = ["note", "id", ...TYPES.map((type) => `a_${type}`)];

const eitherOf = ([usual, odd]) =>
  fc.oneof({ arbitrary: fc.constantFrom(...usual), weight: 30 }, fc.constantFrom(...odd));
const row = fc.oneof(
  { arbitrary: fc.tuple(eitherOf(VALUES.string), fc.nat(3000), ...Object.values(VALUES).map(eitherOf)), weight: 200 },
  fc.constantFrom(
    HEADER,
    [""],
    HEADER.map(() => ""),
    HEADER.map((_, column) => (column === 0 ? "no key" : "")),
  ),
);

function fileOf(rows, { delimiter, lineEnd, quotesAll }) {
  const cell = (value) =>
    quotesAll || new RegExp(`["\r\n${delimiter}]`).test(value) ? `"${`${value}`.replaceAll('"', '""')}"` : value;
  return rows.map((cells) => cells.map(cell).join(delimiter) + lineEnd).join("");
}

/** The file source, counting the lines that it passes on unparsed. */
function counting(counts) {
  async function open(config, context) {
    const source = await fileSource.open(config, context);
    async function* read(requests, signal) {
      for await (const batch of source.read(requests, signal)) {
        counts[batch.stream] += batch.records.filter((record) => record instanceof PlainRow).length;
        yield batch;
      }
    }
    return { ...source, read };
  }
  return async () => ({ ...fileSource, open });
}

onEachDestination("lines that are passed on unparsed", (destination) => {
  test.for([
    { delimiter: ",", lineEnd: "\n", quotesAll: false, strategy: "multi_field" },
    { delimiter: ",", lineEnd: "\r\n", quotesAll: true, strategy: "none" },
    { delimiter: ";", lineEnd: "\r\n", quotesAll: false, strategy: "none" },
    { delimiter: "\t", lineEnd: "\n", quotesAll: true, strategy: "multi_field" },
  ])("give the table that parsing gives: %j", async ({ strategy, ...layout }) => {
    const columns = { id: "integer", ...Object.fromEntries(TYPES.map((type) => [`a_${type}`, type])) };
    const file = { path: "data.csv", delimiter: layout.delimiter, columns, timezone: "UTC", header_row: 1 };
    const deduplication = strategy === "none" ? { strategy } : { unique_columns: ["id"] };
    const stream = { load_strategy: "incremental", deduplication };
    const project = createProject({
      source: { type: "file", config: { files: { plain: file, parsed: { ...file, file_column: "origin" } } } },
      destination: destination.fresh(),
      streams: { plain: stream, parsed: stream },
    });
    const first = ["first", 1, ...Object.values(VALUES).map(([usual]) => usual[0])];
    const rows = fc.sample(row, { seed: layout.delimiter.charCodeAt(0), numRuns: 3500, unbiased: true });
    project.write("data.csv", fileOf([HEADER, first, ...rows], layout));

    const counts = { plain: 0, parsed: 0 };
    const { streams } = await sync({ config: project.config, connectors: { source: counting(counts) } });
    const contents = async (table) =>
      (await project.rows(`select ${HEADER}, _meta from ${table} where id is not null`)).map(JSON.stringify).sort();
    expect(await contents("plain")).toEqual(await contents("parsed"));
    expect(streams[0]).toEqual({ ...streams[1], stream: "plain", table: "plain" });
    expect([counts.plain > 1000, counts.parsed, streams[0].flagged > 100]).toEqual([true, 0, true]);
  });
});

const manyLines = (cell) => times(20_000, (id) => `${id},${cell}\n`).join("");

test.for([
  ["a stray quote", {}, `${manyLines("a")}0,"a"b\n1,"c"\n`, /row 20002 has a stray quotation mark/],
  ["a long row", {}, `${manyLines("a")}0,a,b\n1,c\n`, /row 20002 has 3 cells/],
  ["a total", {}, `${manyLines("a")}Total,5\n`, /its last row, "Total", looks like a total/],
  ["a number with two readings", { x: "decimal" }, `${manyLines("5")}0,1.234\n`, /row 20002.*could be 1.234 or 1234/],
])("after many plain lines, %s is still refused", async ([, columns, lines, reason]) => {
  const project = salesProject({ columns });
  project.write("sales.csv", `id,x\n${lines}`);
  expect(await project.failure()).toMatch(reason);
});

test.for([
  ["a decimal mark shown late", { columns: { x: "decimal" } }, `${manyLines("5")}1,0.5\n0,"1,234"\n`, 1234],
  ["a day before its month", { columns: { x: "date" }, date_format: "yyyy-dd-MM" }, "0,2026-02-03\n", "2026-03-02"],
  ["spaces to trim", { trim: true }, "0, a \n", "a"],
  ["footer rows", { footer_rows: 2 }, "0,data\n0,footer\n0,footer\n", "data"],
])("after many plain lines, the settings still apply: %s", async ([, settings, lines, value]) => {
  const project = salesProject(settings);
  project.write("sales.csv", `id,x\n${manyLines("")}${lines}`);
  await project.load();
  expect(await project.rows("select x from sales where id = '0'")).toEqual([[value]]);
});

test("a file with as many columns as are allowed loads", async () => {
  const names = times(1500, (number) => `c${number}`);
  const project = salesProject({ columns: Object.fromEntries(names.map((name) => [name, "timestamp"])) });
  project.write("sales.csv", `${names}\n${`${names.map(() => "2026-01-31T08:00:00Z")}\n`.repeat(150)}`);
  await project.load();
  expect(await project.rows("select count(*), max(c1500) from sales")).toEqual([[150, "2026-01-31T08:00:00Z"]]);
});
