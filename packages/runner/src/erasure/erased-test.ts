import { hash } from "node:crypto";
import type { Field } from "connector/contracts";
import type { Erasure } from "../lifecycle/index.js";
import { hasMembers, jsonIn } from "../privacy/json-text.js";
import { pathTouches } from "../privacy/names.js";
import { isNumeric } from "../rows/cursor-cells.js";
import { bigIntegerCell, decimalCell } from "../rows/number-cells.js";
import { pathVisitor } from "../rows/privacy.js";
import { asText } from "../rows/text-cells.js";

// This file is a stored format: an erasure's hashes are `erasureHash` of a value's `plainText`.

export type RecordTest = (record: unknown) => boolean;

const EMAIL_ADDRESS = /^[^\s@]+@[^\s@]+$/;

/** Letter case tells ids apart, but not email addresses. */
export function plainText(value: unknown): string {
  const text = asText(value).trim().normalize();
  return EMAIL_ADDRESS.test(text) ? text.toLowerCase() : text;
}

/** A number as a column of numbers would hold it, so that 007 and 7.0 are 7. */
export function plainNumber(value: unknown): string | undefined {
  return [bigIntegerCell(value), decimalCell(value)].find((cell) => typeof cell === "string");
}

/** The texts and numbers that a value is or lists. A column of text holds an array as JSON. */
export function itemsOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return value.flatMap(itemsOf);
  if (value === null || value === undefined || hasMembers(value)) return [];
  const held = typeof value === "string" ? jsonIn(value) : undefined;
  return held === undefined ? [value] : Array.isArray(held) ? [value, ...itemsOf(held)] : itemsOf(held);
}

export function erasureHash(salt: string, text: string): string {
  return hash("sha256", salt + text, "base64url").slice(0, 22);
}

export function holdsNumbers(path: string[], fields: Field[]): boolean {
  return fields.some(({ name, type }) => isNumeric(type) && pathTouches(path, name));
}

/** Whether a record has one of the erased values. `onMatch` hears of one such value for each record that has. */
export function erasedTest(
  erasures: Erasure[] | undefined,
  fields: Field[],
  onMatch?: (value: unknown) => void,
): RecordTest | undefined {
  if (!erasures?.length) return undefined;
  let found: unknown;
  const visitors = erasures.map(({ path, salt, hashes }) => {
    const erased = new Set(hashes);
    const isErased = (text: string | undefined): boolean => text !== undefined && erased.has(erasureHash(salt, text));
    const isNumber = holdsNumbers(path, fields);
    return pathVisitor(path, (value) => {
      for (const item of itemsOf(value))
        if (isErased(plainText(item)) || (isNumber && isErased(plainNumber(item)))) found = item;
    });
  });
  return (record) => {
    found = undefined;
    for (const visit of visitors) visit(record);
    if (found !== undefined) onMatch?.(found);
    return found !== undefined;
  };
}
