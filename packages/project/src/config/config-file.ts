import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { ConfigError, describeError, exactNumber } from "connector/contracts";
import { Document, isMap, isNode, isScalar, LineCounter, type Node, parseDocument, visit } from "yaml";
import type { z } from "zod";
import { explainIssue } from "./explain-issue.js";
import { disguiseVariables, fillVariables, loadVariables } from "./variables.js";

export type ConfigPath = PropertyKey[];

/** A configuration whose parts are checked when they are needed, with errors that say where. */
export class ConfigFile {
  readonly directory: string;
  readonly #label: string;
  readonly #document: Document;
  readonly #lines = new LineCounter();
  readonly #contents: unknown;
  readonly #variables: Record<string, string | undefined>;

  /** Takes a YAML file's path, or the same contents as an object, whose paths start in the working directory. */
  constructor(
    config: string | object,
    private readonly standIn?: string,
  ) {
    const isPath = typeof config === "string";
    this.directory = isPath ? dirname(resolve(config)) : process.cwd();
    this.#label = isPath ? config : "configuration";
    this.#document = isPath ? this.#parse(config) : new Document(config);
    this.#variables = loadVariables(this.directory);
    try {
      this.#contents = this.#document.toJS();
    } catch (error) {
      throw this.error([], describeError(error));
    }
  }

  #parse(path: string): Document {
    let text: string;
    try {
      text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
    } catch (error) {
      const { code } = error as { code?: string };
      if (code === "ENOENT")
        throw new ConfigError(
          `${path} does not exist. Write one with \`connector init\`, or name another with --config`,
        );
      throw new ConfigError(`Cannot read ${path} as UTF-8 text: ${describeError(error)}`, { cause: error });
    }
    const document = parseDocument(disguiseVariables(text.replace(/\r(?!\n)/g, "\n")), {
      lineCounter: this.#lines,
      prettyErrors: false,
      logLevel: "error",
      merge: true,
    });
    // Pasting from a web page can bring a Markdown fence or a no-break space, which YAML's own errors do not name.
    const pasted = /^```|(?<=^[ -]*|^[^\n#"']*?:)\u00a0/m.exec(text);
    if (pasted && (document.errors.length > 0 || pasted[0] !== "```")) {
      const what = pasted[0] === "```" ? "a Markdown fence; remove it" : "a no-break space; type an ordinary one";
      throw new ConfigError(`${this.#position(pasted.index)}: this is ${what}`);
    }
    const [problem] = [...document.errors, ...document.warnings];
    if (problem) throw new ConfigError(`${this.#position(problem.pos[0])}: invalid YAML: ${problem.message}`);
    visit(document, {
      Scalar(role, node) {
        const isLong = role !== "key" && typeof node.value === "number" && /^-?[\d.]{16,}$/.test(node.source ?? "");
        if (isLong) node.value = exactNumber(node.source ?? "");
      },
    });
    return document;
  }

  /** Checks the value at a path. Variables under the `deferred` keys are left for a later `read`. */
  read<Schema extends z.ZodType>(path: ConfigPath, schema: Schema, deferred: string[] = []): z.output<Schema> {
    const holder = { value: this.#resolve(valueAt(this.#contents, path), path, deferred) ?? {} };
    const parse = (): z.ZodSafeParseResult<z.output<Schema>> => schema.safeParse(holder.value, { error: explainIssue });
    let result = parse();
    if (result.error) {
      for (const issue of result.error.issues) this.#retype(holder, path, issue);
      result = parse();
    }
    if (!result.error) return result.data;
    // A mistyped key also makes the right one missing, and the typo is the cause.
    const { issues } = result.error;
    const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? (issues[0] as z.core.$ZodIssue);
    const at = [...path, ...issue.path, ...(issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [])];
    const isPredicate = /^(is|must|cannot|needs) /.test(issue.message);
    throw this.error(at, `${at.join(".") || "the file"}${isPredicate ? "" : ":"} ${issue.message}`);
  }

  error(path: ConfigPath, message: string, options?: ErrorOptions): ConfigError {
    for (let depth = path.length; depth > 0; depth--) {
      const parent = this.#document.getIn(path.slice(0, depth - 1), true);
      const wanted = path[depth - 1];
      const node = isMap(parent)
        ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === wanted)?.key
        : undefined;
      if (isNode(node) && node.range) return new ConfigError(`${this.#position(node.range[0])}: ${message}`, options);
    }
    return new ConfigError(`${this.#label}: ${message}`, options);
  }

  #position(offset: number): string {
    const { line, col } = this.#lines.linePos(offset);
    return `${this.#label}:${line}:${col}`;
  }

  /** A copy with its variables filled in. A key with no value is kept, as undefined, so that defaults apply. */
  #resolve(value: unknown, path: ConfigPath, deferred: string[]): unknown {
    if (typeof value === "string") {
      return fillVariables(value, (name) => {
        const found = this.#variables[name] ?? this.standIn;
        if (found !== undefined) return found;
        throw this.error(
          path,
          `the variable ${name} is not set. Export it, or put it in a .env file beside the configuration`,
        );
      });
    }
    if (Array.isArray(value)) return value.map((item, index) => this.#resolve(item, [...path, index], deferred));
    if (value?.constructor !== Object) return value ?? undefined;
    const entries = Object.entries(value as object).map(([key, item]) => {
      const below = [...path, key];
      return [key, deferred.includes(below.join(".")) ? item : this.#resolve(item, below, deferred)];
    });
    return Object.fromEntries(entries);
  }

  /** Converts a scalar to the type that the schema expects, since YAML guesses types and a variable is always text. */
  #retype(holder: { value: unknown }, path: ConfigPath, issue: z.core.$ZodIssue): void {
    if (issue.code !== "invalid_type") return;
    const inner = ["value", ...issue.path];
    const parent = valueAt(holder, inner.slice(0, -1)) as Record<PropertyKey, unknown> | undefined;
    const key = inner.at(-1) as PropertyKey;
    const value = parent?.[key];
    if (typeof parent !== "object" || value === undefined) return;
    const node = this.#document.getIn([...path, ...issue.path], true) as Node | undefined;
    if (issue.expected === "string" && isScalar(node)) parent[key] = node.source ?? String(value);
    if (typeof value !== "string") return;
    if (issue.expected === "number" && /^\s*-?\d+(\.\d+)?\s*$/.test(value)) parent[key] = Number(value);
    if (issue.expected === "boolean" && /^(true|yes|on|false|no|off)$/i.test(value))
      parent[key] = /^(true|yes|on)$/i.test(value);
  }
}

function valueAt(root: unknown, path: ConfigPath): unknown {
  return path.reduce<unknown>((value, key) => (value as Record<PropertyKey, unknown> | null | undefined)?.[key], root);
}
