import { readFileSync } from "node:fs";
import { ConfigError, describeError, parseJson } from "connector/contracts";

export function readJsonFile(path: string): unknown {
  try {
    return parseJson(new TextDecoder().decode(readFileSync(path)));
  } catch (error) {
    // A parser's message quotes the text, which may be a secret.
    throw new ConfigError(
      error instanceof SyntaxError ? `${path} is not valid JSON` : `Cannot read ${path}: ${describeError(error)}`,
    );
  }
}
