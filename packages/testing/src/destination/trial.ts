import { deepStrictEqual } from "node:assert";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  type Commit,
  type Destination,
  type DestinationDefinition,
  type Json,
  type QueryResult,
  stringifyJson,
} from "connector/contracts";
import { type Script, scriptedSource } from "./script.js";

type CommandName =
  | "sync"
  | "refresh"
  | "abandon"
  | "backfill"
  | "clear"
  | "restore"
  | "erase"
  | "copy"
  | "check"
  | "generations"
  | "diff";

/** The library, as `import * as commands from "connector"` gives it. Passed in, since it depends on this package. */
export type Commands = Record<CommandName | "query", (options: never) => Promise<unknown>>;

export interface DestinationUnderTest<Config extends object = object> {
  commands: Commands;
  definition: DestinationDefinition;
  /** A configuration whose schema is empty or missing. Each case has a folder of its own. */
  freshConfig(folder: string): Config;
  /** Runs a statement that writes, as another program would, in that configuration's schema. */
  execute(config: Config, sql: string): Promise<void>;
  /** Spells a table's name in a query. Default: as it is, in double quotes. */
  identifier?(name: string): string;
}

export interface JobReport {
  jobId: string;
  streams: { rows: number; flagged: number; attempts: number }[];
}

export type Cases = Record<string, (trial: Trial) => Promise<void>>;
export type QueriedRow = Record<string, Json>;

/** One case's connection, from scripted streams to an empty destination. A second, `twin`, has tables beside its own. */
export class Trial {
  /** Stands between the runner and the destination's `commit`. */
  intercept?: (commit: Commit, real: Destination["commit"]) => ReturnType<Destination["commit"]>;
  readonly #scripts = new Map<string, Script>();
  readonly #folder = mkdtempSync(join(tmpdir(), "connector-conformance-"));
  readonly #config: object;

  constructor(private readonly subject: DestinationUnderTest) {
    this.#config = subject.freshConfig(this.#folder);
  }

  /** Adds a stream. Changes to the returned script count from the next command. */
  stream(name: string, script: Script): Script {
    this.#scripts.set(name, script);
    return script;
  }

  run<Result = JobReport>(command: keyof Commands, options: object = {}): Promise<Result> {
    const { commands, definition } = this.subject;
    const connection = {
      source: { type: "script" },
      destination: { type: definition.name, config: this.#config },
      retry: { attempts: 1 },
      // Every page is a commit.
      commit: { rows: 1 },
      streams: Object.fromEntries([...this.#scripts].map(([name, { settings = {} }]) => [name, settings])),
    };
    const open: DestinationDefinition["open"] = (config, context) => {
      const destination = definition.open(config, context);
      const real = destination.commit.bind(destination);
      destination.commit = (commit) => this.intercept?.(commit, real) ?? real(commit);
      return destination;
    };
    return commands[command]({
      config: {
        state_dir: join(this.#folder, "state"),
        connections: { trial: connection, twin: { ...connection, table_prefix: "twin_" } },
      },
      connection: "trial",
      connectors: {
        source: async () => scriptedSource(this.#scripts),
        destination: async () => ({ ...definition, open }),
      },
      ...options,
    } as never) as Promise<Result>;
  }

  query(sql: string): Promise<QueryResult> {
    return this.run("query", { sql });
  }

  execute(sql: string): Promise<void> {
    return this.subject.execute(this.#config, sql);
  }

  identifier(table: string): string {
    return this.subject.identifier?.(table) ?? `"${table}"`;
  }

  async rows(table: string): Promise<QueriedRow[]> {
    const { columns, rows } = await this.query(`SELECT * FROM ${this.identifier(table)}`);
    return rows.map((row) => Object.fromEntries(columns.map((column, index) => [column, row[index] as Json])));
  }

  /** Asserts that a table has exactly these rows in these columns, in any order. */
  async expectRows(table: string, columns: string[], expected: unknown[][]): Promise<void> {
    const actual = (await this.rows(table)).map((row) => columns.map((column) => row[column]));
    const sorted = (rows: unknown[][]): unknown[][] =>
      rows.toSorted((a, b) => (stringifyJson(a) < stringifyJson(b) ? -1 : 1));
    deepStrictEqual({ [table]: sorted(actual) }, { [table]: sorted(expected) });
  }

  close(): void {
    rmSync(this.#folder, { recursive: true, force: true });
  }
}

export const withIds = (...ids: number[]): { id: number }[] => ids.map((id) => ({ id }));

/** A stream that appends whatever is added to its records. */
export function appending(fields: Script["fields"], records: Script["records"]): Script {
  return { fields, records, cursor: { kind: "opaque" }, settings: { deduplication: { strategy: "none" } } };
}

/** A stream that merges, by `id`, whatever is added to its records. */
export function merging(fields: Script["fields"], records: Script["records"], cursorField?: string): Script {
  return {
    fields: { id: "integer", ...fields },
    records,
    primaryKey: ["id"],
    cursor: { kind: "opaque", field: cursorField },
  };
}

/** Midnight on a day of January 2026. */
export const day = (date: number): string => `2026-01-${`${date}`.padStart(2, "0")}T00:00:00Z`;
