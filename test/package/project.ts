import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { inject } from "vitest";
import { emptyPackage } from "./install.js";

export const INSTALLED = inject("installed");

/** A folder with these files, from which the installed package resolves. Objects are written as JSON. */
export function installedProject(files: Record<string, string | object> = {}) {
  const directory = emptyPackage(INSTALLED);
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), typeof contents === "string" ? contents : JSON.stringify(contents));
  }
  const node = (...args) => spawnSync(process.execPath, args, { cwd: directory, encoding: "utf8" });
  return {
    directory,
    node,
    connector: (...args) => node(join(INSTALLED, "node_modules/connector/bin/connector.js"), ...args),
    /** Gives a package its own copies, as npm does when it asks for other versions than the project's. */
    nestCopiesIn(name: string) {
      for (const copied of ["connector", "zod", "luxon"]) {
        const target = join(directory, "node_modules", name, "node_modules", copied);
        cpSync(join(INSTALLED, "node_modules", copied), target, { recursive: true });
      }
    },
  };
}

export const configOf = (connection: object) => ({
  connections: { main: { retry: { attempts: 2, backoff: "10ms" }, ...connection } },
});

export const packageFiles = (name: string, code: string) => ({
  [`node_modules/${name}/package.json`]: { name, type: "module", exports: "./index.js" },
  [`node_modules/${name}/index.js`]: code,
});
