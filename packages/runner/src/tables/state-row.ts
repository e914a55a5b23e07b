import { randomUUID } from "node:crypto";
import { asciiJson, ConfigError, parseJson, type StateRow } from "connector/contracts";
import { STATE_VERSION, type State, type Write } from "../lifecycle/index.js";

export function newId(): string {
  return randomUUID().replaceAll("-", "");
}

export function decodeState(table: string, row: StateRow): State {
  if (Number(row.version) > STATE_VERSION) {
    throw new ConfigError(
      `The state of the table ${table} has format ${row.version}, from a newer connector. Upgrade connector`,
    );
  }
  return {
    table: parseJson(row.table_state),
    live: parseJson(row.live_state),
    intent: parseJson(row.refresh_state),
  } as State;
}

/** The columns that a commit on these lanes writes, with new tokens. A lane never writes the other's. */
export function encodeState(state: State, tokens: Write["tokens"]): Partial<StateRow> {
  return {
    ...(tokens === "both" && { version: `${STATE_VERSION}`, table_state: asciiJson(state.table) }),
    ...(tokens !== "refresh" && { live_token: newId(), live_state: asciiJson(state.live) }),
    ...(tokens !== "live" && { refresh_token: newId(), refresh_state: asciiJson(state.intent) }),
  };
}
