import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { ConfigError, describeError } from "connector/contracts";

/**
 * A file that a command writes anew each time. A file that does not begin with `opening` is the user's, and is kept.
 */
export class GeneratedFile {
  constructor(
    readonly path: string,
    private readonly opening: string,
  ) {}

  isReplaceable(): boolean {
    return this.#explaining(() => {
      const found = statSync(this.path, { throwIfNoEntry: false });
      if (!found) return true;
      return found.isFile() && (found.size === 0 || readFileSync(this.path, "utf8").startsWith(this.opening));
    });
  }

  assertReplaceable(): void {
    if (!this.isReplaceable())
      throw new ConfigError(`${this.path} exists, and this command did not write it, so it is left as it is`);
  }

  write(text: string): void {
    this.assertReplaceable();
    this.#explaining(() => {
      mkdirSync(dirname(this.path), { recursive: true });
      writeFileSync(this.path, text);
    });
  }

  #explaining<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      throw new ConfigError(`Cannot write ${this.path}: ${describeError(error)}`, { cause: error });
    }
  }
}
