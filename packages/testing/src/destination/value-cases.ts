import { deepStrictEqual, ok, strictEqual } from "node:assert";
import { type ColumnType, columnTypes, ExactNumber, type GenerationSummary } from "connector/contracts";
import { type Cases, merging, type QueriedRow, type Trial } from "./trial.js";

/** A column's type, the value sent and, if it differs, the value read back. */
type Sample = [ColumnType, unknown, unknown?];

const exact = (text: string): ExactNumber => new ExactNumber(text);
const TEXTS = [
  "",
  " padded ",
  "\\N",
  "NULL",
  "ends in \\",
  `"'`,
  "a,b",
  "a\nb\r\nc\r",
  "a\n\\.\nb",
  "\ufeffé\ufeff😀",
  "$1 ?",
];

const FITTING: Sample[] = [
  ...TEXTS.map((text): Sample => ["string", text]),
  ["string", 42, "42"],
  ["string", { a: 1 }, '{"a":1}'],
  ["integer", exact("9007199254740993")],
  ["integer", exact("-9223372036854775807")],
  ["integer", 0],
  ["big_integer", exact("12345678901234567890123456789012")],
  ["number", 0.1],
  ["number", 0.30000000000000004],
  ["number", 1234567890123456],
  ["number", -1.5e300],
  ["decimal", 0.00731],
  ["decimal", exact("12345678901234.567890123")],
  ["boolean", true],
  ["boolean", false],
  ["date", "0001-01-01"],
  ["date", "2026-02-28"],
  ["timestamp", "2026-05-01T20:00:00.123456+05:00", "2026-05-01T15:00:00.123456Z"],
  ["timestamp", "1969-12-31T23:59:59.5+0000", "1969-12-31T23:59:59.5Z"],
  ["timestamp", "9999-12-31T23:59:59.999999Z"],
  ["local_timestamp", "2026-03-08T02:30:00.000001"],
  ["json", { id: exact("9007199254740993"), list: [1, null, { deep: true }], texts: TEXTS }],
  ["json", []],
  ["json", "text"],
  ["json", 1.5],
  ["json", false],
];

const MISFITS: [ColumnType, string, stored: unknown, change: string][] = [
  ["integer", "n/a", null, "nulled"],
  ["integer", "12345678901234567890123456789012", null, "nulled"],
  ["number", "50000.0000000000000001", 50000, "rounded"],
  ["decimal", "50000.0000000000000001", 50000, "rounded"],
  ["boolean", "perhaps", null, "nulled"],
  ["date", "0000-00-00", null, "nulled"],
  ["date", "2026-02-30", null, "nulled"],
  ["date", "", null, "nulled"],
  ["timestamp", "yesterday", null, "nulled"],
];

const column = (type: ColumnType): string => `a_${type}`;

/** Loads records into a table with a column of each type, and returns their rows in the same order. */
async function roundTrip(trial: Trial, records: object[], flagged?: number): Promise<QueriedRow[]> {
  const fields = Object.fromEntries(columnTypes.map((type) => [column(type), type]));
  trial.stream(
    "items",
    merging(
      fields,
      records.map((record, id) => ({ id, ...record })),
    ),
  );
  const [report] = (await trial.run("sync")).streams;
  const rows = await trial.rows("items");
  deepStrictEqual([report?.rows, rows.length], [records.length, records.length]);
  if (flagged !== undefined) strictEqual(report?.flagged, flagged);
  return rows.sort((a, b) => Number(a.id) - Number(b.id));
}

function changeIn({ _meta }: QueriedRow): QueriedRow | undefined {
  return (_meta as { changes: QueriedRow[] } | null)?.changes[0];
}

export const valueCases: Cases = {
  async "no silent change: every type arrives exactly, null or absent, and undeclared fields are kept"(trial) {
    const nulls = Object.fromEntries(columnTypes.map((type) => [column(type), null]));
    const undeclared = { surprise: { id: exact("9007199254740993") } };
    const records = [...FITTING.map(([type, value]) => ({ [column(type)]: value })), nulls, undeclared];
    const rows = await roundTrip(trial, records, 0);
    const stored = FITTING.map(([type, value, read = value]) => ({ [column(type)]: read }));
    deepStrictEqual(
      rows.map((row) =>
        Object.fromEntries(Object.entries(row).filter(([name, value]) => name in nulls && value !== null)),
      ),
      [...stored, {}, {}],
    );
    deepStrictEqual(rows.at(-1)?._extra, undeclared);
  },

  async "a copy has every value of the original, and goes on from its position"(trial) {
    const samples = [...FITTING, ...MISFITS];
    await roundTrip(trial, [...samples.map(([type, value]) => ({ [column(type)]: value })), { surprise: "it's" }]);
    await trial.run("copy", { from: "trial", connection: "twin" });
    const byId = async (table: string): Promise<QueriedRow[]> =>
      (await trial.rows(table)).sort((a, b) => Number(a.id) - Number(b.id));
    deepStrictEqual(await byId("twin_items"), await byId("items"));
    strictEqual((await trial.run("sync", { connection: "twin" })).streams[0]?.rows, 0);
  },

  async "numbers and times sort, match and add up by their value, with every digit"(trial) {
    const tooCloseForDoubles = [exact("12345678901234567890.000000002"), exact("12345678901234567890.000000001")];
    const higherThenLower = {
      amount: [[10, 9], [-1, -2], tooCloseForDoubles],
      at: [
        ["2026-01-01T00:00:00.5Z", "2026-01-01T00:00:00Z"],
        ["2026-01-01T00:00:00.000002Z", "2026-01-01T00:00:00.000001Z"],
        ["2026-01-01T02:10:00+01:00", "2026-01-01T02:30:00+02:00"],
      ],
    };
    const streams = Object.entries(higherThenLower).map(([field, pairs]) => {
      // The key is spelt in two ways.
      const side = (index: number) =>
        pairs.map((pair, id) => ({ id: `${id}.5${"0".repeat(index)}`, [field]: pair[index], index }));
      const fields = { id: "decimal", amount: "decimal", at: "timestamp", index: "integer" } as const;
      return { script: trial.stream(`by_${field}`, merging(fields, side(0), field)), lower: side(1) };
    });
    await trial.run("sync");
    for (const { script, lower } of streams) script.records.push(...lower);
    await trial.run("sync");
    for (const table of ["by_amount", "by_at"]) await trial.expectRows(table, ["index"], [[0], [0], [0]]);
    const options = { streams: ["by_amount"], sum: ["amount"] };
    const [summary] = await trial.run<{ generations: GenerationSummary[] }[]>("generations", options);
    const { cursorFrom, cursorTo, sums } = summary?.generations[0] ?? {};
    deepStrictEqual(
      [cursorFrom, cursorTo, sums?.amount],
      [-1, tooCloseForDoubles[0], exact("12345678901234567899.000000002")],
    );
  },

  async "no silent change: a value that does not fit is flagged on its row, which keeps the original"(trial) {
    const records = MISFITS.map(([type, value]) => ({ [column(type)]: value, a_string: "intact" }));
    const rows = await roundTrip(trial, records, MISFITS.length);
    for (const [index, [type, original, stored, change]] of MISFITS.entries()) {
      const row = rows[index] as QueriedRow;
      const { reason, ...entry } = changeIn(row) ?? {};
      deepStrictEqual(
        [row[column(type)], row.a_string, entry],
        [stored, "intact", { field: column(type), change, original }],
      );
      ok(reason);
    }
  },

  async "no silent change: text that cannot be stored is replaced or left out, and flagged"(trial) {
    const large = "x".repeat(3_000_000);
    const texts = ["a\0b", "a\ud800b", "x".repeat(17_000_000), large];
    const records = [...texts.map((text) => ({ a_string: text })), { a_json: ["a\0b"] }];
    const [nul, surrogate, oversized, kept, nested] = (await roundTrip(trial, records)) as [
      QueriedRow,
      QueriedRow,
      QueriedRow,
      QueriedRow,
      QueriedRow,
    ];
    deepStrictEqual([surrogate.a_string, changeIn(surrogate)?.original_json], ["a\ufffdb", '"a\\ud800b"']);
    deepStrictEqual([oversized.a_string, changeIn(oversized)?.change], [null, "nulled"]);
    ok(kept.a_string === large && kept._meta === null);
    // A destination may store NUL or not.
    const storable = (row: QueriedRow): string => (changeIn(row)?.change === "replaced" ? "a\ufffdb" : "a\0b");
    deepStrictEqual([nul.a_string, nested.a_json], [storable(nul), [storable(nested)]]);
  },
};
