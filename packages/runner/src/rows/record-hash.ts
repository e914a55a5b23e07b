import { hash } from "node:crypto";
import { ExactNumber } from "connector/contracts";

/** Covers a value's content, whatever the order of its keys and whichever of them are null. Tables store it. */
export function recordHash(value: unknown): string {
  return hash("sha256", canonical(value)).slice(0, 32);
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what JSON escapes
const MAY_BE_ESCAPED = /["\\\u0000-\u001f\ud800-\udfff]/;

function canonical(value: unknown): string {
  if (typeof value === "string") return MAY_BE_ESCAPED.test(value) ? JSON.stringify(value) : `"${value}"`;
  if (typeof value !== "object" || value === null || value instanceof ExactNumber) return String(value ?? null);
  if (value instanceof Date) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  let members = "";
  for (const { key, first, later } of sortedKeys(Object.keys(value))) {
    const member = (value as Record<string, unknown>)[key];
    if (member !== null && member !== undefined) members += (members === "" ? first : later) + canonical(member);
  }
  return members === "" ? "{}" : `${members}}`;
}

/** A key, and what precedes its value as an object's first member and as a later one. */
interface Label {
  key: string;
  first: string;
  later: string;
}

const MOST_REMEMBERED = 200;
const remembered = new Map<string | undefined, { keys: string[]; labels: Label[] }[]>();

/** A stream's objects have a few sets of keys between them, so each set is sorted once. */
function sortedKeys(keys: string[]): Label[] {
  const similar = remembered.get(keys[0]) ?? [];
  for (const known of similar)
    if (known.keys.length === keys.length && known.keys.every((key, index) => key === keys[index])) return known.labels;
  const labels = keys.toSorted().map((key) => ({ key, first: `{${canonical(key)}:`, later: `,${canonical(key)}:` }));
  if (remembered.size >= MOST_REMEMBERED) remembered.clear();
  remembered.set(keys[0], [{ keys, labels }, ...similar.slice(0, 7)]);
  return labels;
}
