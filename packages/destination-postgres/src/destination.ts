import type { Commit } from "connector/contracts";
import { Warehouse } from "connector/warehouse";
import { postgresDialect } from "./dialect.js";
import { PostgresDriver } from "./driver.js";
import { assertOwned, findUnidentified, lacksReplicaIdentity, type UnidentifiedTable } from "./replica-identity.js";

/** A warehouse that goes on loading when a publication comes to cover its tables. */
export class PostgresDestination extends Warehouse {
  readonly #driver: PostgresDriver;
  readonly #schema: string;
  readonly #beginDdl?: string;

  constructor(url: string, schema: string, lockTimeout: number) {
    const driver = new PostgresDriver(url, schema, lockTimeout);
    const dialect = postgresDialect(schema, driver.encoding);
    super(dialect, driver);
    this.#driver = driver;
    this.#schema = schema;
    this.#beginDdl = dialect.beginDdl;
  }

  override async check(tables: string[] = []): Promise<void> {
    await super.check();
    assertOwned(await this.#findUnidentified(tables));
  }

  /** Sets a replica identity only after Postgres refuses a commit, so that other commits cost nothing more. */
  override async commit(commit: Commit): ReturnType<Warehouse["commit"]> {
    try {
      return await super.commit(commit);
    } catch (error) {
      if (!lacksReplicaIdentity(error)) throw error;
    }
    const unidentified = await this.#findUnidentified(commit.changes.map(({ table }) => table.name));
    for (const { remedy } of unidentified.filter(({ isOwned }) => isOwned))
      await this.#driver.withSession("write", (session) =>
        session.run({ sql: `${this.#beginDdl}; ${remedy}; COMMIT` }),
      );
    return super.commit(commit).catch((error: unknown) => {
      if (lacksReplicaIdentity(error)) assertOwned(unidentified);
      throw error;
    });
  }

  #findUnidentified(tables: string[]): Promise<UnidentifiedTable[]> {
    return this.#driver.withSession("read", (session) => findUnidentified(session, this.#schema, tables));
  }
}
