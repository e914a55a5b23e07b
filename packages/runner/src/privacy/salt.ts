import { hideSecret } from "connector/contracts";
import type { ConnectionSettings } from "connector/project";

/** The `hash_salt` that asks for plain SHA-256. */
export const NO_SALT = "none";

export function saltOf({ settings: { hash_salt } }: { settings: ConnectionSettings }): string | undefined {
  return hash_salt && hash_salt !== NO_SALT ? hideSecret(hash_salt) : undefined;
}
