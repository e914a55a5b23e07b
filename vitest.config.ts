import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const { paths } = JSON.parse(readFileSync(new URL("tsconfig.json", import.meta.url), "utf8")).compilerOptions;
const alias = Object.entries<[string]>(paths).map(([name, [path]]) => ({
  find: new RegExp(`^${name.replace("*", "(.+)")}$`),
  replacement: fileURLToPath(new URL(path, import.meta.url)).replace("*", "$1"),
}));

// Suites that are too slow for `npm test`, or need an account, run alone with `--mode NAME`.
const separateSuites = ["safeguards", "package", "airflow", "live", "soak"];

export default defineConfig(({ mode }) => ({
  resolve: { alias },
  test: {
    ...(separateSuites.includes(mode)
      ? { include: [`test/${mode}/**/*.test.ts`] }
      : {
          include: ["{packages,test,examples}/**/*.test.ts"],
          exclude: ["**/node_modules", ...separateSuites.map((suite) => `test/${suite}`)],
        }),
    globalSetup: mode === "package" ? "test/package/setup.ts" : [],
    maxWorkers: "100%",
    testTimeout: 120_000,
    hookTimeout: 600_000,
  },
}));
