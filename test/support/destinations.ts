import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import pg from "pg";
import { afterAll, beforeAll, describe } from "vitest";
import { parse } from "yaml";
import { connectToEmulator } from "../snowflake-emulator/client.js";
import { hasPostgres, hasPython } from "./peers.js";
import { type PostgresCluster, startPostgres } from "./postgres.js";
import { type SnowflakeEmulator, startSnowflake } from "./snowflake.js";

/** A project, or a destination's own `config` with the folder that its paths start in. */
type ProjectFolder = { directory: string; config: string | object };

export interface TestDestination {
  name: "duckdb" | "postgres" | "snowflake";
  /** The `destination` of a connection, with nothing in it yet. */
  fresh(): { type: string; config?: object };
  /** Runs statements that write, as another program would, in the schema of a project's destination. */
  execute(project: ProjectFolder, ...statements: string[]): Promise<void>;
}

// Vitest gives each test file its own copy of this module, and so its own servers.
const running: { postgres?: PostgresCluster; snowflake?: SnowflakeEmulator } = {};
afterAll(() => Promise.all(Object.values(running).map((server) => server.stop())));

/** For tests and hooks inside `onPostgres`. */
export const postgresCluster = () => running.postgres as PostgresCluster;
/** For tests and hooks inside `onSnowflake`. */
export const snowflakeEmulator = () => running.snowflake as SnowflakeEmulator;

export const newSchemaName = () => `test_${randomBytes(6).toString("hex")}`;

function configOf({ config }: ProjectFolder) {
  if (typeof config !== "string") return config;
  return parse(readFileSync(config, "utf8")).connections.main.destination?.config ?? {};
}

export const duckdb: TestDestination = {
  name: "duckdb",
  fresh: () => ({ type: "duckdb" }),
  async execute(project, ...statements) {
    const path = resolve(project.directory, configOf(project).path ?? "state/warehouse.duckdb");
    mkdirSync(dirname(path), { recursive: true });
    const instance = await DuckDBInstance.create(path, { autoinstall_known_extensions: "false" });
    const connection = await instance.connect();
    try {
      for (const sql of statements) await connection.run(sql);
    } finally {
      connection.closeSync();
      instance.closeSync();
    }
  },
};

const postgres: TestDestination = {
  name: "postgres",
  fresh: () => ({ type: "postgres", config: { url: postgresCluster().url, schema: newSchemaName() } }),
  async execute(project, ...statements) {
    const client = new pg.Client(postgresCluster().url);
    const schema = client.escapeIdentifier(configOf(project).schema);
    await client.connect();
    try {
      await client.query(`CREATE SCHEMA IF NOT EXISTS ${schema}; SET search_path = ${schema}`);
      for (const sql of statements) await client.query(sql);
    } finally {
      await client.end();
    }
  },
};

const snowflake: TestDestination = {
  name: "snowflake",
  fresh: () => ({ type: "snowflake", config: { ...snowflakeEmulator().config, schema: newSchemaName() } }),
  async execute(project, ...statements) {
    const { schema } = configOf(project);
    const client = await connectToEmulator(snowflakeEmulator().config);
    try {
      for (const sql of [`CREATE SCHEMA IF NOT EXISTS ${schema}`, `USE SCHEMA ${schema}`, ...statements])
        await client.query(sql);
    } finally {
      await client.close();
    }
  },
};

type Declare = (destination: TestDestination) => void;

export function onPostgres(title: string, declare: Declare) {
  describe.skipIf(!hasPostgres(`${title}, on Postgres`))(`${title}, on postgres`, () => {
    beforeAll(async () => {
      running.postgres ??= await startPostgres();
    });
    declare(postgres);
  });
}

export function onSnowflake(title: string, declare: Declare) {
  describe.skipIf(!hasPython(`${title}, on the Snowflake emulator`))(`${title}, on snowflake`, () => {
    beforeAll(async () => {
      running.snowflake ??= await startSnowflake();
    });
    declare(snowflake);
  });
}

/** Declares the same tests once for each destination. */
export function onEachDestination(title: string, declare: Declare) {
  describe(`${title}, on duckdb`, () => declare(duckdb));
  onPostgres(title, declare);
  onSnowflake(title, declare);
}
