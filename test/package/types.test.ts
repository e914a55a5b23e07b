import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CHECKOUT } from "./install.js";
import { installedProject } from "./project.js";

const USES = `
export * as library from "connector";
export * as contracts from "connector/contracts";
export * as testing from "connector/testing";
export * as warehouse from "connector/warehouse";
import { defineStream, type HttpReply, timeWindows } from "connector/sdk";
import { z } from "zod";

defineStream({
  schema: z.object({ at: z.iso.datetime() }),
  cursor: timeWindows("at", { start: "2024-01-01" }),
  async *read({ window }) {
    yield [{ at: window.from.toISO() }];
    // @ts-expect-error
    window.from.toIso();
  },
});
// @ts-expect-error
export const text = (reply: HttpReply): string => reply.body;`;

test("every public type resolves with nothing else installed, and only an API's raw JSON is `any`", () => {
  const { node } = installedProject({
    "uses.ts": USES,
    "tsconfig.json": { compilerOptions: { strict: true, module: "nodenext", skipLibCheck: false, types: [] } },
  });
  const { status, stdout } = node(join(CHECKOUT, "node_modules/typescript/bin/tsc"), "--noEmit", "--listFiles");
  const lines = stdout.split("\n");
  expect({ status, errors: lines.filter((line) => line.includes("error TS")) }).toEqual({ status: 0, errors: [] });

  const ours = lines.filter((file) => file.includes("/node_modules/connector/dist/"));
  const code = ours.flatMap((file) =>
    readFileSync(file, "utf8")
      .replace(/\/\*.*?\*\/|".*?"/gs, "")
      .split("\n"),
  );
  expect(code.filter((line) => /\bany\b/.test(line))).toEqual(["export type Untyped = any;"]);
});
