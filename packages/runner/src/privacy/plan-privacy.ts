import type { Field, SourceRecord, StreamInfo } from "connector/core";
import { suggest } from "../config/suggest.js";
import type { Connection } from "../connection.js";
import { type FieldPath, privacyFilter } from "../rows/privacy.js";
import { plainName } from "../tables/names.js";

export interface PrivacySettings {
  exclude_columns?: string[];
  hash_columns?: string[];
}

/** A stream's privacy settings, resolved against its fields. */
export interface Privacy {
  excluded: FieldPath[];
  hashed: FieldPath[];
  /** Undefined for plain SHA-256. */
  salt: string | undefined;
  protect(record: SourceRecord): SourceRecord;
}

/** The fields that identify a stream's records, and those that order them. */
export interface Roles {
  key: string[];
  ordering: (string | undefined)[];
}

const wholeFields = (paths: FieldPath[]): string[] => paths.filter((path) => path.length === 1).map(([name]) => name);

/** Undefined if the settings protect nothing. */
export function planPrivacy(
  connection: Connection,
  stream: string,
  settings: PrivacySettings,
  info: StreamInfo,
  { key, ordering }: Roles,
): Privacy | undefined {
  const names = info.fields.map(({ name }) => name);
  const lookUp = (wanted: string): string | undefined => {
    const matches = names.filter((name) => plainName(name) === plainName(wanted));
    return names.includes(wanted) ? wanted : matches.length === 1 ? matches[0] : undefined;
  };
  const paths = (setting: keyof PrivacySettings): FieldPath[] =>
    (settings[setting] ?? []).map((path) => {
      const [top = "", ...below] = lookUp(path) === undefined ? path.split(".") : [path];
      const field = lookUp(top);
      if (field !== undefined) return [field, ...below];
      throw connection.error(["streams", stream, setting], `${stream} has no column "${top}". ${suggest(top, names)}`);
    });
  const [excluded, hashed] = [paths("exclude_columns"), paths("hash_columns")];
  if (excluded.length + hashed.length === 0) return undefined;
  const needed =
    wholeFields(excluded).find((name) => [...key, ...ordering].includes(name)) ??
    wholeFields(hashed).find((name) => ordering.includes(name));
  if (needed !== undefined)
    throw connection.error(
      ["streams", stream],
      `${needed} identifies or orders the records of ${stream}, so it cannot be left out, and only a key can be hashed`,
    );
  const salt = connection.settings.hash_salt || undefined;
  return { excluded, hashed, salt, protect: privacyFilter(excluded, hashed, salt) };
}

/** The fields as they are loaded: without the excluded ones, and with the hashed ones as text. */
export function protectedFields(fields: Field[], privacy: Privacy | undefined): Field[] {
  if (!privacy) return fields;
  const [excluded, hashed] = [wholeFields(privacy.excluded), wholeFields(privacy.hashed)];
  return fields
    .filter(({ name }) => !excluded.includes(name))
    .map(({ name, type }) => ({ name, type: hashed.includes(name) ? "string" : type }));
}
