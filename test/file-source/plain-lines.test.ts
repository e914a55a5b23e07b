import { sync } from "connector";
import { PlainRow } from "connector/plain-lines";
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
      " ",
      "#1",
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

const COLUMNS = { id: "integer", ...Object.fromEntries(TYPES.map((type) => [`a_${type}`, type])) };
// It shows the decimal mark.
const FIRST_ROW = ["first", 1, ...Object.values(VALUES).map(([usual]) => usual[0])];
const someRows = (seed) => fc.sample(row, { seed, numRuns: 3500, unbiased: true });

/** Mostly a bare number or boolean where the text is one, and sometimes with a key missing, added or moved. */
function jsonLineOf(cells, index) {
  const members = cells.map((cell, column) => {
    const isBare = /^(-?(0|[1-9]\d*)(\.\d+)?(e\d+)?|true|false)$/.test(cell) && (index + column) % 50 > 0;
    const value = isBare ? cell : cell === "" && index % 7 > 0 ? "null" : JSON.stringify(cell);
    return `"${HEADER[column]}":${index % 2 ? " " : ""}${value}`;
  });
  const changes = { 1: members.toSpliced(index % 11, 1), 2: [...members, '"late":1'], 3: members.toReversed() };
  return `{${(index > 1000 && changes[index % 40]) || members}}${index % 3 ? "\n" : "\r\n"}`;
}

onEachDestination("lines that are passed on unparsed", (destination) => {
  async function expectSameTable(path, settings, strategy, contents) {
    const file = { path, columns: COLUMNS, timezone: "UTC", ...settings };
    const deduplication = strategy === "none" ? { strategy } : { unique_columns: ["id"] };
    const stream = { load_strategy: "incremental", deduplication };
    const project = createProject({
      source: { type: "file", config: { files: { plain: file, parsed: { ...file, file_column: "origin" } } } },
      destination: destination.fresh(),
      streams: { plain: stream, parsed: stream },
    });
    project.write(path, contents);

    const counts = { plain: 0, parsed: 0 };
    const { streams } = await sync({ config: project.config, connectors: { source: counting(counts) } });
    const rowsOf = async (table) =>
      (await project.rows(`select ${HEADER}, _meta, _extra from ${table}`))
        .map((cells) => JSON.stringify(cells))
        .sort();
    expect(await rowsOf("plain")).toEqual(await rowsOf("parsed"));
    expect(streams[0]).toEqual({ ...streams[1], stream: "plain", table: "plain" });
    expect([counts.plain > 150, counts.parsed, streams[0].flagged > 100]).toEqual([true, 0, true]);
  }

  test.for([
    { delimiter: ",", lineEnd: "\n", quotesAll: false, strategy: "multi_field" },
    { delimiter: ",", lineEnd: "\r\n", quotesAll: true, strategy: "none" },
    { delimiter: ";", lineEnd: "\r\n", quotesAll: false, strategy: "none" },
    { delimiter: "\t", lineEnd: "\n", quotesAll: true, strategy: "multi_field" },
  ])("give the table that parsing gives: %j", ({ strategy, ...layout }) => {
    const contents = fileOf([HEADER, FIRST_ROW, ...someRows(layout.delimiter.charCodeAt(0))], layout);
    return expectSameTable("data.csv", { delimiter: layout.delimiter, header_row: 1 }, strategy, contents);
  });

  test.for(["multi_field", "none"])("give the table that parsing gives: JSON Lines, %s", (strategy) => {
    const contents = [FIRST_ROW, ...someRows(strategy.length)].map(jsonLineOf).join("");
    return expectSameTable("data.jsonl", { decimal_mark: "." }, strategy, contents);
  });
});

test.for(['{"id":1,}', '{"id":01}', '{"id":1"x":2}', '{"id":1}{"id":2}', '{"id":1,"x":"a\tb"}', '{"id":1,"x":True}'])(
  "the line %s is refused, though it is nearly plain",
  async (line) => {
    const project = salesProject({ path: "sales.jsonl" });
    project.write("sales.jsonl", `${'{"id":1,"x":"a"}\n'.repeat(20_000)}${line}\n`);
    expect(await project.failure()).toMatch(/line 20001 is not a whole JSON object/);
  },
);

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

test("the file source of another copy of the package parses every line", async () => {
  const { default: builtCopy } = await import("../../dist/bundle/source-file.js");
  const project = salesProject({});
  project.write("sales.csv", `id,x\n${manyLines("a")}`);
  await sync({ config: project.config, connectors: { source: async () => builtCopy } });
  expect(await project.rows("select count(distinct id), count(x), count(_extra) from sales")).toEqual([
    [20_000, 20_000, 0],
  ]);
});

test("a file with as many columns as are allowed loads", async () => {
  const names = times(1500, (number) => `c${number}`);
  const project = salesProject({ columns: Object.fromEntries(names.map((name) => [name, "timestamp"])) });
  project.write("sales.csv", `${names}\n${`${names.map(() => "2026-01-31T08:00:00Z")}\n`.repeat(150)}`);
  await project.load();
  expect(await project.rows("select count(*), max(c1500) from sales")).toEqual([[150, "2026-01-31T08:00:00Z"]]);
});
