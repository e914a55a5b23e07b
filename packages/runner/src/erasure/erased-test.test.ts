import { expect, test } from "vitest";
import { erasedTest } from "./erased-test.js";

// As a table's state stores it. The hash is the start of what openssl gives for "saltann@example.com".
const STORED = [{ connection: "main", path: ["from", "email"], salt: "salt", hashes: ["XJiSAfgv4JgX66JhjudSBQ"] }];

test.for([
  [{ from: { email: "ann@example.com" } }, true],
  [{ From: [{ Email: " Ann@Example.com" }] }, true],
  [{ from: '{"email": ["ann@example.com"]}' }, true],
  [{ "from.email": "ann@example.com" }, true],
  [{ from: { email: "joann@example.com" } }, false],
  [{ email: "ann@example.com", from: null }, false],
])("a stored erasure takes %j: %s", ([record, isErased]) => {
  expect(erasedTest(STORED, [])(record)).toBe(isErased);
});
