import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { hideSecret } from "connector/contracts";

// YAML would read the braces of ${NAME} as a mapping inside { } or [ ]. Stand-ins of equal length keep line and column.
const WRITTEN = /\$\{(\w+)\}/g;
const DISGUISED = /\$\uE000(\w+)\uE001/g;
const REFERENCE = /\$(\$?)\{(\w+)\}/g;
const SECRET_NAME = /TOKEN|SECRET|PASS|KEY|SALT|WEBHOOK/i;

export function disguiseVariables(yaml: string): string {
  return yaml.replace(WRITTEN, "$\uE000$1\uE001");
}

/** The environment, over a `.env` in the directory. */
export function loadVariables(directory: string): Record<string, string | undefined> {
  const file = join(directory, ".env");
  return { ...(existsSync(file) ? parseEnv(new TextDecoder().decode(readFileSync(file))) : {}), ...process.env };
}

/** Replaces each `${NAME}`. `$${NAME}` is the way to write one literally. */
export function fillVariables(text: string, lookUp: (name: string) => string): string {
  return text
    .replace(DISGUISED, (_, name) => `\${${name}}`)
    .replace(REFERENCE, (reference: string, escaped: string, name: string) => {
      if (escaped) return reference.slice(1);
      return SECRET_NAME.test(name) ? hideSecret(lookUp(name)) : lookUp(name);
    });
}
