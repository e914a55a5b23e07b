import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (path: string): string => fileURLToPath(new URL(`packages/${path}`, import.meta.url));

// Suites that are too slow for `npm test`, or need an account, run alone with `--mode NAME`.
const separateSuites = ["safeguards", "package", "airflow", "live", "soak"];

export default defineConfig(({ mode }) => ({
  resolve: {
    alias: [
      { find: /^connector$/, replacement: source("cli/src/library.ts") },
      { find: /^connector\/core$/, replacement: source("sdk/src/core.ts") },
      { find: /^connector\/testing$/, replacement: source("sdk/src/testing/index.ts") },
      { find: /^connector\/(.+)$/, replacement: source("$1/src/index.ts") },
    ],
  },
  test: {
    ...(separateSuites.includes(mode)
      ? { include: [`test/${mode}/**/*.test.ts`] }
      : {
          include: ["{packages,test,examples}/**/*.test.ts"],
          exclude: ["**/node_modules", ...separateSuites.map((suite) => `test/${suite}`)],
        }),
    maxWorkers: "100%",
    testTimeout: 120_000,
    hookTimeout: 600_000,
  },
}));
