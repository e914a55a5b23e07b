import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ConfigError } from "connector/contracts";
import type { Output } from "../action.js";
import { sourceFiles } from "./source-template.js";

export function newSource(name: string): Output {
  if (!/^[a-z][\w-]{0,62}$/i.test(name))
    throw new ConfigError(`"${name}" cannot name a source: start with a letter, and use letters, digits, - and _`);
  if (existsSync(name) && !(statSync(name).isDirectory() && readdirSync(name).length === 0))
    throw new ConfigError(`${name} already exists. Choose another name`);
  mkdirSync(name, { recursive: true });
  const files = Object.entries(sourceFiles(name)).map(([file, contents]) => {
    writeFileSync(join(name, file), contents, { flag: "wx" });
    return join(name, file);
  });
  return {
    data: { files },
    lines: () => [
      ...files.map((file) => `Wrote ${file}`),
      `It reads a sample API until you point it at yours. Next: cd ${name}, then connector test and connector sync`,
    ],
  };
}
