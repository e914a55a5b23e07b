import { distance } from "fastest-levenshtein";
import { plainName } from "../table-names.js";

/** Whether two keys differ only in case, in which punctuation they use, or in stray spaces. */
export function isSameKey(a: string, b: string): boolean {
  return plainName(a.trim()) === plainName(b.trim());
}

/**
 * One form for all spellings of a key: `screen_name`, `screenName`, `Screen Name:` and `$screen_name`.
 * Only a leading underscore makes another key, as `_id` is not `id`.
 */
function joinedWords(key: string): string {
  const words = key.replace(/^[^\p{L}\p{M}\p{N}_]+/u, "");
  return plainName(words).replace(/(?<=[^_])_+/g, "");
}

/** A key such as `$email` is a spelling of `email`, and also of `_email`, which is the name of its column. */
export function isSpellingOf(a: string, b: string): boolean {
  return joinedWords(a) === joinedWords(b) || isSameKey(a, b);
}

/** One form for all spellings of a path. */
export function joinedPath(path: string[]): string {
  return splitKeys(path).map(joinedWords).join(".");
}

/** Whether protecting the path may change the field: one lies inside the other, or the field is the path in one word. */
export function pathTouches(path: string[], field: string): boolean {
  const [keys, own] = [splitKeys(path), splitKeys([field])];
  const isNested = own.slice(0, keys.length).every((key, index) => isSpellingOf(key, keys[index] as string));
  return isNested || isSpellingOf(field, keys.join("."));
}

export function lettersOf(key: string): string {
  return plainName(key).replaceAll("_", "") || key;
}

/** Whether one is a likely typing mistake for the other. */
export function isTypoOf(a: string, b: string): boolean {
  const [one, other] = [lettersOf(a), lettersOf(b)];
  const length = Math.min(one.length, other.length);
  const sorted = (text: string): string => [...text].sort().join("");
  const mostEdits = length < 3 ? 0 : length >= 8 || sorted(one) === sorted(other) ? 2 : 1;
  return distance(one, other) <= mostEdits;
}

/** Whether someone who wrote `wanted` may have meant `found`, as with `phone` and `phone_number`. */
export function isCloseTo(wanted: string, found: string): boolean {
  const [part, whole] = [lettersOf(wanted), lettersOf(found)];
  return isTypoOf(wanted, found) || (part.length >= 4 && (whole.startsWith(part) || whole.endsWith(part)));
}

export function startsWithKeys(keys: string[], start: string[]): boolean {
  return start.length <= keys.length && start.every((key, index) => isSameKey(key, keys[index] as string));
}

/** A key with dots in it stands for a nested one. A dot at its end, as in `No.`, is only punctuation. */
export function splitKeys(path: string[]): string[] {
  return path.flatMap((key) => key.replace(/\.+$/, "").split("."));
}

export const SPELLING_ADVICE = 'If it is right as it is, end it with "?"';
