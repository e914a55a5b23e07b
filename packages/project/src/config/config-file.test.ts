import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ExactNumber } from "connector/contracts";
import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { temporaryFolder } from "../../../../test/support/project.js";
import { Project } from "./project.js";

const variable = (name) => `\${${name}}`;

function load(yaml, dotEnv = "") {
  const directory = temporaryFolder();
  writeFileSync(join(directory, "connector.yaml"), yaml);
  writeFileSync(join(directory, ".env"), dotEnv);
  return new Project(join(directory, "connector.yaml"));
}
const withStream = (lines) =>
  `connections:\n  a:\n    source: { type: sprout }\n    streams:\n      messages:\n        ${lines}\n`;
const sourceConfig = (project, schema) => project.file.read(["connections", "a", "source", "config"], schema);

test.for([
  ["overlab: 1h", ':6:9: connections.a.streams.messages.overlab is not a known key. Did you mean "overlap"?'],
  [
    "load_strategy: incrimental",
    ':6:9: connections.a.streams.messages.load_strategy cannot be "incrimental". Did you mean "incremental"?',
  ],
  ["overlap: 30", "overlap: expected a duration such as 90s"],
  ["overlap:\u00a01h", ":6:17: this is a no-break space"],
  ["adopt: maybe", "adopt must be true or false"],
  ["overlap: 1h\n        overlap: 2h", ":7:9: invalid YAML: Map keys must be unique"],
  [`target_table: ${variable("NOT_SET_ANYWHERE")}`, ":6:9: the variable NOT_SET_ANYWHERE is not set"],
])("%s is refused where it stands", ([lines, message]) => {
  expect(() => load(withStream(lines)).connection("a")).toThrow(message);
});

test("a file saved on Windows, with keys left empty, reads like a clean one", () => {
  const typed =
    `\ufeff${withStream("overlap:\n        exclude_columns: text\n        adopt: Yes\n      tags:")}`.replaceAll(
      "\n",
      "\r\n",
    );
  const clean = withStream("exclude_columns: [text]\n        adopt: true\n      tags: {}");
  expect(load(typed).connection("a")).toEqual(load(clean).connection("a"));
});

test("variables work inside braces, take the expected type, and stay text", () => {
  const config = `{ id: ${variable("ID")}, token: ${variable("WORD")}, pin: 007, literal: $${variable("ID")}, big: 9007199254740993 }`;
  const project = load(
    `connections:\n  a:\n    source: { type: x, config: ${config} }`,
    `\ufeffID=1001\r\nWORD="a: [b ${variable("ID")}"\r\n`,
  );
  const schema = z.object({ id: z.int(), token: z.string(), pin: z.string(), literal: z.string(), big: z.unknown() });
  expect(sourceConfig(project, schema)).toEqual({
    id: 1001,
    token: `a: [b ${variable("ID")}`,
    pin: "007",
    literal: variable("ID"),
    big: new ExactNumber("9007199254740993"),
  });
});

test("only the parts in use need their variables", () => {
  const project = load(
    `connections:\n  a:\n    source: { type: x, config: { token: ${variable("UNSET_A")} } }\n  b:\n    source: { type: ${variable("UNSET_B")} }`,
  );
  expect(project.connection("a").source.type).toBe("x");
  expect(() => sourceConfig(project, z.unknown())).toThrow("UNSET_A is not set");
  expect(() => project.connectionName(undefined)).toThrow("--connection: a, b");
});

test("any damage to a file gives a configuration error, never a crash", () => {
  const clean = withStream("deduplication: { unique_columns: [guid] }");
  const insertion = fc.constantFrom(
    ":",
    "- ",
    "\n",
    "\t",
    "&a ",
    "*a",
    "!x ",
    "{",
    "]",
    "? ",
    "'",
    "null",
    "<<: 1\n",
    "---\n",
    "$",
    variable("X"),
  );
  fc.assert(
    fc.property(fc.nat(clean.length), fc.nat(12), insertion, (at, cut, inserted) => {
      let outcome = "ConfigError";
      try {
        load(clean.slice(0, at) + inserted + clean.slice(at + cut)).connection("a");
      } catch (error) {
        outcome = error.name;
      }
      expect(outcome).toBe("ConfigError");
    }),
    { seed: 1, numRuns: 300 },
  );
});
