import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ConnectorError, type CredentialStore, type Json, parseJson, stringifyJson } from "connector/contracts";
import { tryLock } from "./ledger/local-lock.js";

const LONGEST_WAIT = 5 * 60_000;
const POLL = 50;

/** Stores rotated credentials, in a file named after the configured ones. Configuring new ones starts a new file. */
export function credentialStore(
  directory: string,
  configured: Json,
  signal: AbortSignal,
  onRotation?: (configured: Json, rotated: Json) => void,
): CredentialStore {
  const name = hash("sha256", stringifyJson(configured)).slice(0, 32);
  const file = join(directory, `${name}.json`);
  const read = (): Json | undefined => (existsSync(file) ? (parseJson(readFileSync(file, "utf8")) as Json) : undefined);
  const write = (value: Json): void => {
    writeFileSync(`${file}.new`, stringifyJson(value), { mode: 0o600, flush: true });
    renameSync(`${file}.new`, file);
    onRotation?.(configured, value);
  };
  return {
    read,
    async exclusively(work) {
      mkdirSync(directory, { recursive: true, mode: 0o700 });
      for (
        const giveUpAt = Date.now() + LONGEST_WAIT;
        Date.now() < giveUpAt;
        await sleep(POLL, undefined, { signal })
      ) {
        const lock = tryLock(directory, [name]);
        if (!lock) continue;
        try {
          return await work(write);
        } finally {
          lock.release();
        }
      }
      throw new ConnectorError("busy", "another run is renewing these credentials. Try again when it has finished");
    },
  };
}
