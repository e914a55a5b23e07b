import { ConnectorError, type Json, stringifyJson } from "connector/contracts";
import type { Connection } from "../connection.js";
import { saltOf } from "../privacy/salt.js";
import { seal, unseal } from "../privacy/sealed-state.js";
import { plainNumber } from "./erased-test.js";
import type { Person } from "./person.js";
import type { Target } from "./targets.js";

// A source must get its cursor back as it was, so one that has the value can only be encrypted.

function isInPosition({ table: { state } }: Target, { value }: Person): boolean {
  // A number or a few letters would be found in any position.
  if (value.length < 4 || plainNumber(value) !== undefined) return false;
  const { live, intent } = state;
  const lanes = [live, live.beforePause, intent, intent?.before].map((lane) => [lane?.cursor, lane?.position]);
  const stored = stringifyJson(lanes).toLowerCase();
  return [stringifyJson(value).slice(1, -1), encodeURIComponent(value)].some((text) =>
    stored.includes(text.toLowerCase()),
  );
}

/** Undefined if the table's positions lack the value, or there is no salt. */
export function sealerFor(
  connection: Connection,
  target: Target,
  person: Person,
): ((cursor: Json) => Json) | undefined {
  const salt = saltOf(connection);
  if (salt === undefined || !isInPosition(target, person)) return undefined;
  return (cursor) => seal(unseal(connection, target.stream, cursor), salt);
}

export function assertInNoPosition(targets: Target[], person: Person): void {
  const streams = targets.flatMap((target) => (isInPosition(target, person) ? target.stream : []));
  if (streams.length === 0) return;
  throw new ConnectorError(
    "needs-person",
    `The records are erased, but the source keeps the value in the position of ${streams.join(", ")}. Set the connection's hash_salt to a long random secret and run this again, so that the position is stored encrypted`,
  );
}
