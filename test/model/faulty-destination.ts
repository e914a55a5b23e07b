import { ConnectorError } from "connector/sdk";
import { Warehouse } from "connector/warehouse";

export interface Fault {
  /** `crash`: the run can do nothing more. `lost`: one statement's reply, or the statement itself, never arrives. */
  kind: "crash" | "lost";
  statement: number;
  after: boolean;
}

/** One run's view of an open warehouse, failing as `fault` says. `beforeSession` lets another run cut in. */
export function faultyDestination(warehouse, fault?: Fault, beforeSession?: () => Promise<void>) {
  const progress = { statements: 0, struck: false };
  const failure = () => new ConnectorError(fault.kind === "crash" ? "fatal" : "transient", "injected fault");
  const run = async (session, statement) => {
    // The server rolls back for a client that has died.
    if (statement.sql === "ROLLBACK") return session.run(statement);
    if (progress.struck && fault.kind === "crash") throw failure();
    if (progress.statements++ !== fault?.statement) return session.run(statement);
    progress.struck = true;
    if (fault.after) await session.run(statement).catch(() => {});
    throw failure();
  };
  const { driver, dialect } = warehouse;
  const faultyDriver = {
    async withSession(purpose, work) {
      await beforeSession?.();
      const outcome = await driver.withSession(purpose, (session) =>
        // Kept from the driver, which would reconnect, and take far longer than the statements do.
        work({ ...session, run: (statement) => run(session, statement) }).then(
          (result) => ({ result }),
          (error) => (error.message === "injected fault" ? { error } : Promise.reject(error)),
        ),
      );
      if (outcome.error) throw outcome.error;
      return outcome.result;
    },
    upload: (table, file) => driver.upload?.(table, file),
    isMissingTable: (error) => driver.isMissingTable(error),
    close: async () => {},
  };
  // The model sets the machine's clock, and cannot set the server's.
  return { progress, open: () => new Warehouse({ ...dialect, clock: undefined }, faultyDriver) };
}
