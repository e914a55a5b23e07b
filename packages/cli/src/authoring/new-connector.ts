import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ConfigError } from "connector/contracts";
import type { Output } from "../action.js";
import { destinationFiles } from "./destination-template.js";
import { sourceFiles } from "./source-template.js";

const SCAFFOLDS = {
  source: {
    filesOf: sourceFiles,
    about: "It reads a sample API until you point it at yours",
    next: "connector test and connector sync",
  },
  destination: {
    filesOf: destinationFiles,
    about: "It loads a SQLite file until you change it for your database",
    next: "the commands in README.md",
  },
};

export function newConnector(kind: keyof typeof SCAFFOLDS, name: string): Output {
  const { filesOf, about, next } = SCAFFOLDS[kind];
  if (!/^[a-z][\w-]{0,62}$/i.test(name))
    throw new ConfigError(`"${name}" cannot name a ${kind}: start with a letter, and use letters, digits, - and _`);
  if (existsSync(name) && !(statSync(name).isDirectory() && readdirSync(name).length === 0))
    throw new ConfigError(`${name} already exists. Choose another name`);
  mkdirSync(name, { recursive: true });
  const files = Object.entries(filesOf(name)).map(([file, contents]) => {
    writeFileSync(join(name, file), contents, { flag: "wx" });
    return join(name, file);
  });
  return {
    data: { files },
    lines: () => [...files.map((file) => `Wrote ${file}`), `${about}. Next: cd ${name}, then ${next}`],
  };
}
