import { hideSecret } from "connector/contracts";
import type { JsonSchema } from "../json-schema.js";

const SECRET_NAME = /token|secret|passw|passphrase|credentials_json|(?:api|access|private|_)key$|^(?:key|pwd|dsn)$/i;
// Settings such as token_url, which are named after a secret but hold none.
const NOT_SECRET = /(?:url|uri|endpoint|type|name|date|path|primary_key|replication_key)$/i;

/** The names of the properties that a specification marks as secret, at any depth. */
export function secretNames(schema: unknown, name = ""): string[] {
  if (typeof schema !== "object" || schema === null) return [];
  const own = (schema as JsonSchema).airbyte_secret ? [name] : [];
  return [...own, ...Object.entries(schema).flatMap(([key, inner]) => secretNames(inner, key))];
}

/** Masks and returns a connector's secrets. Many connectors mark none, so they are also recognised by name. */
export function hideConfigSecrets(value: unknown, marked: string[] = [], name = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => hideConfigSecrets(item, marked, name));
  if (typeof value === "object" && value !== null) {
    return Object.entries(value).flatMap(([key, inner]) => hideConfigSecrets(inner, marked, key));
  }
  if (typeof value !== "string") return [];
  if (marked.includes(name) || (SECRET_NAME.test(name) && !NOT_SECRET.test(name))) return [hideSecret(value)];
  const password = /^[\w+]+:\/\/[^/:@]*:([^/]*)@/.exec(value)?.[1];
  return password ? [hideSecret(password)] : [];
}
