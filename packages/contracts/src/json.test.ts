import fc from "fast-check";
import { expect, test } from "vitest";
import { ExactNumber, parseJson, stringifyJson } from "./json.js";

test.for([
  "9007199254740993",
  "[9007199254740992,9007199254740993,-123456789012345678901234567890]",
  '{"a":12345678901234.56789,"b":[{"c":0.10000000000000000001}]}',
  '{"huge":1e400,"tiny":1E-400}',
  '{"text":"[9007199254740993]","escaped":"\\",9007199254740993,\\\\","n":9007199254740993}',
  '{"__proto__":9007199254740993}',
])("%s keeps every digit", (text) => {
  expect(stringifyJson(parseJson(text))).toBe(text);
});

test("only a number that a double would change becomes exact", () => {
  expect(parseJson("[0.30000000000000004, 1.50000000000000000000, 9007199254740993]")).toEqual([
    0.30000000000000004,
    1.5,
    new ExactNumber("9007199254740993"),
  ]);
});

test("a bigint is written as a number, and plain JSON.stringify gives the digits as text", () => {
  expect(stringifyJson({ a: 2n ** 70n })).toBe('{"a":1180591620717411303424}');
  expect(JSON.stringify([new ExactNumber("9007199254740993")])).toBe('["9007199254740993"]');
});

test("any document with long numbers, in values or in strings, survives a round trip", () => {
  const long = fc.bigInt({ min: 10n ** 20n, max: 10n ** 40n }).map((number) => `${number}1`);
  const text = fc
    .array(fc.oneof(long, fc.constantFrom('"', "\\", ",", ":", "[", "]", " ", "1e999")))
    .map((parts) => parts.join(""));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      long.map((digits) => new ExactNumber(digits)),
      text,
      fc.integer(),
      fc.array(tie("value")),
      fc.dictionary(text, tie("value")),
    ),
  }));
  fc.assert(
    fc.property(value, fc.constantFrom(0, 2), (original, indent) => {
      expect(parseJson(stringifyJson(original, indent))).toEqual(original);
    }),
    { seed: 1, numRuns: 500 },
  );
});
