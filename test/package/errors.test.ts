import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { configOf, installedProject, packageFiles } from "./project.js";

const sourceWith = ({ top = "", connect = "", read = "" }) => `
import { ConnectorError, defineSource, defineStream, secret } from "connector/sdk";
import { z } from "zod";
${top}
export default defineSource({
  name: "acme",
  config: z.object({ token: secret() }),
  connect({ token }) {
    ${connect}
    return token;
  },
  streams: (token) => ({
    people: defineStream({
      schema: z.object({ id: z.int(), email: z.string() }),
      async *read() {
        const person = { id: 1, email: ["ann", "example.com"].join("@") };
        yield [person];
        ${read}
      },
    }),
  }),
});`;

const sourceOf = (type) => ({ type, config: { token: "token-1234" } });
const BUG = "({}).paging.next; // here";
// Types are taken out before the file runs, which must not move its lines.
const TYPES = "interface Reply {\n  paging: object;\n}\n\n";
const lineOfBug = (code) => code.split("\n").findIndex((line) => line.includes("// here")) + 1;

test.for([
  ["TypeScript that reads", "source.ts", { top: TYPES, read: BUG }],
  ["TypeScript that loads", "source.ts", { top: TYPES + BUG }],
  ["TypeScript that does not parse", "source.ts", { top: `${TYPES}const = 1; // here` }],
  ["TypeScript that misuses the SDK", "source.ts", { top: `${TYPES}defineStream({}); // here` }],
  ["JavaScript that reads", "my (new) source.js", { read: BUG }],
  ["JavaScript that connects", "source.mjs", { connect: "new URL(undefined); // here" }],
  ["JavaScript that loads", "source.js", { top: "missing(); // here" }],
  ["JavaScript that does not parse", "source.js", { top: "const = 1; // here" }],
])("a bug in %s shows its file and line", ([, file, parts]) => {
  const code = sourceWith(parts);
  const project = installedProject({ [file]: code, "connector.yaml": configOf({ source: sourceOf(`./${file}`) }) });
  expect(project.connector("sync").stderr).toContain(`${join(project.directory, file)}:${lineOfBug(code)}`);
});

test("so does a bug in an installed source, and not the line of the library that it called", () => {
  const code = sourceWith({ top: 'import { nextOf } from "pager";', read: "nextOf({}); // here" });
  const project = installedProject({
    ...packageFiles("acme", code),
    ...packageFiles("pager", "export const nextOf = (body) => body.paging.next;"),
    "connector.yaml": configOf({ source: sourceOf("acme") }),
  });
  project.nestCopiesIn("acme");
  const place = `${join(project.directory, "node_modules/acme/index.js")}:${lineOfBug(code)}`;
  expect(project.connector("sync").stderr).toContain(`undefined (reading 'next') (at ${place})`);
});

test("so does a bug in a destination", () => {
  const code = `import "connector/warehouse";\nimport { z } from "zod";\n${TYPES}
    export default { name: "vault", config: z.object({}), open() {
      ${BUG}
    } };`;
  const { connector, directory } = installedProject({
    "source.js": sourceWith({}),
    "vault.ts": code,
    "connector.yaml": configOf({ source: sourceOf("./source.js"), destination: { type: "./vault.ts" } }),
  });
  expect(connector("sync").stderr).toContain(`${join(directory, "vault.ts")}:${lineOfBug(code)}`);
});

/** Throws as an HTTP library does, with the request attached and the failures beneath it. */
const refusal = (value) => `
  const request = { headers: { token }, value: ${value} };
  const cause = new AggregateError([new Error("no " + request.value, { cause: request })], "bad " + token);
  throw Object.assign(new Error("refused " + token + " for " + request.value, { cause }), { request, code: "E_NO" });`;

const JOB = `
import { sync } from "connector";
await sync().catch((error) => {
  console.log(error);
  console.log(JSON.stringify({ code: error.cause.code, hasRequest: error.cause.request.headers.token.length > 3 }));
  throw error;
});`;

test.for([
  ["reads", { read: refusal("person.email") }],
  ["connects", { connect: refusal("token") }],
])("when a source fails as it %s, the library has the cause, and nothing prints a secret", ([, parts]) => {
  const streams = { people: { exclude_columns: ["email"] } };
  const { connector, node, directory } = installedProject({
    "source.js": sourceWith(parts),
    "connector.yaml": { ...configOf({ source: sourceOf("./source.js"), streams }), state_dir: "state" },
    "job.js": JOB,
  });
  const [command, library] = [connector("sync", "--json"), node("job.js")];
  expect(command.stderr).toContain("refused *** for ***");
  expect(library.stdout).toContain('{"code":"E_NO","hasRequest":true}');
  for (const printed of [library.stdout, library.stderr])
    expect(printed).toMatch(/\[cause\].*source\.js:.*bad \*\*\*/s);
  const ledger = parts.read ? readFileSync(join(directory, "state/ledger.sqlite"), "latin1") : "";
  expect([...command.output, ...library.output, ledger].join()).not.toMatch(/token-1234|ann@example/);
});

test("an error that a source leaves uncaught shows its place, and no secret", () => {
  const code = sourceWith({
    read: `setTimeout(() => { throw new Error("bad " + token, { cause: { token } }); }); // here
      await new Promise((resolve) => setTimeout(resolve, 60_000));`,
  });
  const project = installedProject({
    "source.js": code,
    "connector.yaml": configOf({ source: sourceOf("./source.js") }),
  });
  const { status, stderr } = project.connector("sync");
  expect(status).toBe(1);
  expect(stderr).toContain(`source.js:${lineOfBug(code)}`);
  expect(stderr).not.toContain("token-1234");
});
