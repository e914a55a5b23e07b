import { readFileSync } from "node:fs";

const COPIED = [
  "destination.ts",
  "dialect.ts",
  "driver.ts",
  "values.ts",
  "destination.test.ts",
  "connector.yaml",
  "README.md",
];

/** The files of a new destination, by name: the SQLite example, which the package includes for this. */
export function destinationFiles(name: string): Record<string, string> {
  const example = new URL("examples/sqlite-destination/", import.meta.resolve("connector/package.json"));
  const copy = (file: string): string =>
    readFileSync(new URL(file, example), "utf8").replace('name: "sqlite"', () => `name: ${JSON.stringify(name)}`);
  return {
    ...Object.fromEntries(COPIED.map((file) => [file, copy(file)])),
    ".gitignore": ".env\nstate/\nnode_modules/\nwarehouse.sqlite*\n",
  };
}
