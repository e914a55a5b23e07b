import { distance } from "fastest-levenshtein";
import { plainName } from "../table-names.js";

/** Whether two keys differ only in case, in which punctuation they use, or in stray spaces. */
export function isSameKey(a: string, b: string): boolean {
  return plainName(a.trim()) === plainName(b.trim());
}

/** The same for `screen_name`, `screenName` and `Screen Name`, with or without spaces around, but not for `id` and `_id`. */
export function joinedWords(key: string): string {
  return plainName(key.trim()).replace(/(?<=[^_])_+(?=[^_])/g, "");
}

/** The same for every spelling of a path. */
export function joinedPath(path: string[]): string {
  return splitKeys(path).map(joinedWords).join(".");
}

export function lettersOf(key: string): string {
  return plainName(key).replaceAll("_", "") || key;
}

/** Whether a slip of the hand turns one into the other. */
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

/** A key with dots in it stands for a nested one. */
export function splitKeys(path: string[]): string[] {
  return path.flatMap((key) => key.split("."));
}

export const SPELLING_ADVICE = 'If it is right as it is, end it with "?"';
