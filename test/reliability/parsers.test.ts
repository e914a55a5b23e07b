import { decimalDigits, parseJson } from "connector/contracts";
import { parseDuration, parseTime } from "connector/time";
import fc from "fast-check";
import { DateTime } from "luxon";
import { expect, test } from "vitest";
import { stateMessagesOf } from "../../packages/protocol/src/airbyte/state-document.js";
import { lineBatches } from "../../packages/protocol/src/child/lines.js";
import { parseLine } from "../../packages/protocol/src/child/parse-line.js";
import { cellWriters } from "../../packages/runner/src/rows/cells.js";
import { hostileText } from "./hostile.js";

const RUNS = { seed: 1, numRuns: 2000 };
const cells = cellWriters({ quote: '"', storesNul: true });
const madeOf = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(""));

/** "ok", or the name of what was thrown. */
function outcome(work) {
  try {
    work();
    return "ok";
  } catch (error) {
    return error.name;
  }
}

/** With a decimal point in place of the exponent. */
function pointed(digits, exponent) {
  if (exponent >= 0) return `${digits * 10n ** BigInt(exponent)}`;
  const padded = `${digits}`.replace("-", "").padStart(1 - exponent, "0");
  return `${digits < 0n ? "-" : ""}${padded.slice(0, exponent)}.${padded.slice(exponent)}`;
}

test("a number is stored exactly, or flagged", () => {
  const parts = fc.record({
    units: fc.bigInt({ min: -(10n ** 40n), max: 10n ** 40n }),
    drop: fc.nat(40),
    exponent: fc.integer({ min: -30, max: 20 }),
    isPlain: fc.boolean(),
  });
  const check = ({ units, drop, exponent, isPlain }) => {
    const digits = units / 10n ** BigInt(drop);
    const inBillionths = (scale) => (digits * 10n ** BigInt(exponent + 30)) / 10n ** BigInt(30 - scale);
    const isExactAt = (scale) => inBillionths(scale) * 10n ** BigInt(30 - scale) === inBillionths(30);
    const [decimal, integer] = [cells.decimal, cells.integer].map((write) =>
      write(isPlain ? pointed(digits, exponent) : `${digits}e${exponent}`),
    );
    const fitsDecimal = isExactAt(9) && `${inBillionths(9)}`.replace("-", "").length <= 38;
    const scaledUp = (text) => BigInt(text.replace(/(?:\.(\d+))?$/, (_, fraction = "") => fraction.padEnd(9, "0")));
    expect(typeof decimal === "string" && scaledUp(decimal)).toBe(fitsDecimal && inBillionths(9));
    expect(typeof integer === "string" && BigInt(integer)).toBe(
      isExactAt(0) && BigInt.asIntN(64, inBillionths(0)) === inBillionths(0) && inBillionths(0),
    );
  };
  fc.assert(fc.property(parts, check), RUNS);
});

test("text is a decimal exactly when JavaScript reads it as one", () => {
  const check = (text) => (decimalDigits(text) !== undefined) === (text !== "" && !Number.isNaN(Number(text)));
  fc.assert(fc.property(madeOf("0", "1", "9", ".", "-", "+", "e", "E"), check), RUNS);
});

test("a time is the instant that luxon reads, and an impossible one is flagged", () => {
  const two = (max) => fc.nat(max).map((number) => `${number}`.padStart(2, "0"));
  const time = fc.tuple(
    fc.constantFrom("1900", "2000", "2026", "2028"),
    two(13),
    two(32),
    two(23),
    two(61),
    fc.constantFrom("", ".5", ".123"),
    fc.constantFrom("", "Z", "+0530", "-08:00", "+01"),
  );
  const check = ([year, month, day, hour, second, fraction, offset]) => {
    const text = `${year}-${month}-${day}T${hour}:30:${second}${fraction}${offset}`;
    const cell = cells.timestamp(text);
    expect(typeof cell === "string" ? Date.parse(cell) : Number.NaN).toBe(
      DateTime.fromISO(text, { zone: "utc" }).toMillis(),
    );
  };
  fc.assert(fc.property(time, check), RUNS);
});

test("any text is a duration or a time, or is refused by name", () => {
  const text = fc.oneof(
    hostileText,
    madeOf("0", "1", "99999999", ".", "s", "m", "d", "w", " ", "-", "2026-01-31", "T", "08:00", "Z"),
  );
  const check = (each) => {
    expect(["ok", "ConfigError"]).toContain(outcome(() => new Date(Date.now() - parseDuration(each)).toISOString()));
    expect(["ok", "ConfigError"]).toContain(outcome(() => new Date(parseTime(each, Date.now())).toISOString()));
  };
  fc.assert(fc.property(text, check), RUNS);
});

test("exact JSON accepts just what JSON does, and a protocol line never crashes its reader", () => {
  const text = madeOf(
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    '"',
    '"type"',
    '"RECORD"',
    "\\",
    "12345678901234567891",
    "-",
    "1e999",
    " ",
    "null",
  );
  const check = (each) => {
    expect(outcome(() => parseJson(each))).toBe(outcome(() => JSON.parse(each)));
    expect(["ok", "ConnectorError"]).toContain(outcome(() => parseLine(each, () => {})));
  };
  fc.assert(fc.property(text, check), RUNS);
});

test("lines are the same wherever the chunks end", async () => {
  const check = async (text, size) => {
    const bytes = Buffer.from(text);
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
      bytes.subarray(index * size, (index + 1) * size),
    );
    const lines = [];
    for await (const batch of lineBatches(chunks)) lines.push(...batch);
    expect(lines).toEqual(text === "" ? [] : text.replace(/\n$/, "").split("\n"));
  };
  await fc.assert(fc.asyncProperty(madeOf("a", "\n", "é", "😀", "\r"), fc.integer({ min: 1, max: 9 }), check), RUNS);
});

test("any JSON is a state, or is refused by name", () => {
  const key = fc.constantFrom(
    "stateType",
    "streamState",
    "streamStates",
    "globalState",
    "streamDescriptor",
    "stream",
    "stream_descriptor",
    "global",
    "data",
  );
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 1, "stream"),
      fc.array(tie("json"), { maxLength: 2 }),
      fc.dictionary(key, tie("json"), { maxKeys: 2 }),
    ),
  }));
  fc.assert(
    fc.property(json, (document) => ["ok", "ConfigError"].includes(outcome(() => stateMessagesOf(document)))),
    RUNS,
  );
});
