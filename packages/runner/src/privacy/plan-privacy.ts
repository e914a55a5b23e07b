import type { Field, StreamInfo } from "connector/contracts";
import type { Connection } from "../connection.js";
import type { FieldPath } from "../rows/privacy.js";
import type { Privacy, PrivacySettings, WrittenPath } from "./privacy.js";
import { type ResolvedPath, resolvePath } from "./resolve-path.js";
import { NO_SALT, saltOf } from "./salt.js";

/** The fields that identify a stream's records, and those that order them. */
export interface Roles {
  key: string[];
  ordering: (string | undefined)[];
}

export function wholeFields(paths: FieldPath[]): string[] {
  return paths.filter((path) => path.length === 1).map(([name]) => name);
}

/** Undefined if the settings protect nothing. */
export function planPrivacy(
  connection: Connection,
  stream: string,
  settings: PrivacySettings,
  info: StreamInfo,
  { key, ordering }: Roles,
): Privacy | undefined {
  const refuse = (path: string[], message: string): Error => connection.error(["streams", stream, ...path], message);
  // A key or a cursor is needed as it is, and a field with an entry of its own gets what that asks for.
  const reserved = [...key, ...ordering, ...(settings.exclude_columns ?? []), ...(settings.hash_columns ?? [])].filter(
    (name) => name !== undefined,
  );
  const resolve = (setting: keyof PrivacySettings): (WrittenPath & ResolvedPath)[] =>
    (settings[setting] ?? []).map((written) => {
      const resolved = resolvePath(written, info, reserved);
      if (resolved.fault) throw refuse([setting], `${stream} has no column "${written}". ${resolved.fault}`);
      return { setting, written, ...resolved };
    });
  const [toExclude, toHash] = [resolve("exclude_columns"), resolve("hash_columns")];
  const entries = [...toExclude, ...toHash];
  if (entries.length === 0) return undefined;
  if (toHash.length > 0 && !connection.settings.hash_salt)
    throw refuse(
      ["hash_columns"],
      `hash_salt is ${connection.settings.hash_salt === "" ? "empty" : "not set"}, and without a salt a hashed value can be found by guessing. Set the connection's hash_salt to a long random secret, or to ${NO_SALT} for plain SHA-256`,
    );

  // A field that is named itself gets what is asked for it, not what is asked for the object around it.
  const named = wholeFields(entries.flatMap(({ paths }) => paths));
  const pathsOf = (chosen: ResolvedPath[]): FieldPath[] => [
    ...chosen.flatMap(({ paths }) => paths),
    ...chosen.flatMap(({ inside }) => inside.filter((name) => !named.includes(name)).map((name): FieldPath => [name])),
  ];
  const [excluded, hashed] = [pathsOf(toExclude), pathsOf(toHash)];
  const needed =
    wholeFields(excluded).find((name) => [...key, ...ordering].includes(name)) ??
    wholeFields(hashed).find((name) => ordering.includes(name));
  if (needed !== undefined)
    throw refuse(
      [],
      `${needed} identifies or orders the records of ${stream}, so it cannot be left out, and only a key can be hashed`,
    );
  // Hashing a key unasked would load a table's rows a second time.
  const unasked = wholeFields(hashed).find((name) => key.includes(name) && !named.includes(name));
  if (unasked !== undefined)
    throw refuse(
      ["hash_columns"],
      `the key ${unasked} is a copy of a hashed value. Add it to hash_columns and, if ${stream} has been loaded, run \`connector refresh --remove\``,
    );
  return {
    excluded,
    hashed,
    salt: saltOf(connection),
    declared: info.fields.map(({ name }) => name),
    unconfirmed: entries.filter(({ isUnconfirmed }) => isUnconfirmed),
  };
}

/** The fields as they are loaded: without the excluded ones, and with the hashed ones as text. */
export function protectedFields(fields: Field[], privacy: Privacy | undefined): Field[] {
  if (!privacy) return fields;
  const [excluded, hashed] = [wholeFields(privacy.excluded), wholeFields(privacy.hashed)];
  return fields
    .filter(({ name }) => !excluded.includes(name))
    .map(({ name, type }) => ({ name, type: hashed.includes(name) ? "string" : type }));
}
