import type { Json } from "connector/contracts";
import type { Connection } from "../connection.js";
import { hasMembers } from "./json-text.js";
import { saltOf } from "./salt.js";
import { seal } from "./sealed-state.js";
import type { PrivacyPlan } from "./stream-privacy.js";

/** A cursor may equal a protected number or time by chance. */
const NUMBER_OR_TIME = /^-?[\d.]+$|^\d{4}-\d\d-\d\d/;

/** A guarded stream's state as it may be stored. With no salt to seal it, one that shows a protected value is refused. */
export function storableState(connection: Connection, stream: string, plan: PrivacyPlan, state: Json): Json {
  const salt = saltOf(connection);
  // A partitioned stream hides its ids itself, and masks more of its parents' values than are protected.
  if (salt !== undefined || plan.isPartitioned || !showsProtectedText(connection, state)) return seal(state, salt);
  throw connection.error(
    ["hash_salt"],
    `the source keeps a protected value in the position of ${stream}. Set the connection's hash_salt to a long random secret, so that the position is stored encrypted`,
  );
}

function showsProtectedText(connection: Connection, value: unknown): boolean {
  if (typeof value === "string") return !NUMBER_OR_TIME.test(value) && connection.mask.hasValue(value);
  const parts = Array.isArray(value) ? value : hasMembers(value) ? Object.entries(value).flat() : [];
  return parts.some((part) => showsProtectedText(connection, part));
}
