import { hideSecret } from "connector/contracts";
import type { Connection } from "../connection.js";

/** The `hash_salt` that asks for plain SHA-256. */
export const NO_SALT = "none";

export function saltOf({ settings: { hash_salt } }: Connection): string | undefined {
  return hash_salt && hash_salt !== NO_SALT ? hideSecret(hash_salt) : undefined;
}
