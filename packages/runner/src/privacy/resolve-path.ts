import type { StreamInfo, ValueSchema } from "connector/contracts";
import { suggest } from "connector/project";
import type { FieldPath } from "../rows/privacy.js";
import { plainName } from "../table-names.js";
import { isTypoOf, joinedPath, SPELLING_ADVICE, splitKeys } from "./names.js";
import { bestOf, isClosed, lookUpPath, type SchemaVerdict } from "./schema-lookup.js";

/** One entry of `exclude_columns` or `hash_columns`. */
export interface ResolvedPath {
  /** Every place that it may mean. */
  paths: FieldPath[];
  /** The fields that lie inside those places by their names, as Airbyte's copy `a.b` of a nested key lies in `a`. */
  inside: string[];
  /** Only the records can show whether it is spelt right. */
  isUnconfirmed: boolean;
  /** Why it must be wrong. */
  fault?: string;
}

/** `reserved` are the fields that an entry leaves alone if they are just a further spelling of it. */
export function resolvePath(written: string, info: StreamInfo, reserved: string[]): ResolvedPath {
  const names = info.fields.map(({ name }) => name);
  const called = (wanted: string): string[] => fieldsCalled(wanted, names, reserved);
  const isVouchedFor = written.endsWith("?") && !called(written).some((name) => name.trim().endsWith("?"));
  const text = isVouchedFor ? written.slice(0, -1) : written;
  const keys = splitKeys([text]);
  // The column a_b may be the field a.b, and so a copy of the b in a.
  const spellings = [text, ...called(text).filter((name) => name.includes("."))];
  const found = new Map(
    spellings.flatMap((spelling) => pathsOf(spelling, called)).map((path) => [JSON.stringify(path), path]),
  );
  const inside = names.filter((name) => {
    const own = splitKeys([name]);
    return own.length > keys.length && !own.includes("") && joinedPath(own.slice(0, keys.length)) === joinedPath(keys);
  });
  const paths = found.size > 0 ? [...found.values()] : [keys as FieldPath];
  if (isVouchedFor || (found.size === 0 && inside.length > 0)) return { paths, inside, isUnconfirmed: false };

  const schema = info.jsonSchema?.();
  const { verdict, missing }: SchemaVerdict =
    found.size > 0
      ? bestOf(paths.map(([field, ...below]) => lookUpPath(schemaOfField(field, info, schema), below)))
      : { verdict: isClosed(schema) ? "impossible" : "possible", missing: { key: keys[0] as string, beside: names } };
  const meant = missing?.beside.filter((name) => verdict === "impossible" || isTypoOf(missing.key, name)) ?? [];
  const fault =
    missing && meant.length > 0
      ? `${suggest(missing.key, meant).replace(/[^?.]$/, "$&.")} ${SPELLING_ADVICE}`
      : verdict === "impossible"
        ? "The schema allows no such key there"
        : undefined;
  return { paths, inside, isUnconfirmed: verdict !== "declared", fault };
}

/** The fields that `wanted` names most closely, itself or as their column, and its other spellings. */
function fieldsCalled(wanted: string, names: string[], reserved: string[]): string[] {
  const sameBy = (form: (name: string) => string): string[] => names.filter((name) => form(name) === form(wanted));
  const closest = [sameBy((name) => name), sameBy((name) => name.toLowerCase()), sameBy(plainName)].find(
    (fields) => fields.length > 0,
  );
  const spellings = sameBy((name) => joinedPath([name]));
  const fields = new Set([...(closest ?? []), ...spellings.filter((name) => !reserved.includes(name))]);
  return fields.size > 0 ? [...fields] : spellings;
}

/** A field's name may have dots in it, so every way of splitting the keys is tried. */
function pathsOf(text: string, called: (wanted: string) => string[]): FieldPath[] {
  const keys = splitKeys([text]);
  return keys.flatMap((_, last) => {
    const below = keys.slice(last + 1);
    return called(below.length > 0 ? keys.slice(0, last + 1).join(".") : text).map(
      (field): FieldPath => [field, ...below],
    );
  });
}

function schemaOfField(field: string, { fields }: StreamInfo, schema: ValueSchema | undefined): ValueSchema | boolean {
  const { type } = fields.find(({ name }) => name === field) ?? {};
  return (type === "json" || type === "string") && (schema?.properties?.[field] ?? true);
}
