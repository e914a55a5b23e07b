import { ExactNumber, parseJson } from "connector/contracts";

const OPENS_JSON = /^\s*(?:[{[]|"\s*[{[])/;

/** The object or array that a text holds as JSON, or the text that holds one in turn. Otherwise undefined. */
export function jsonIn(text: string): unknown {
  if (!OPENS_JSON.test(text)) return undefined;
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** Whether the value is an object or an array of the data's own, and not a number or a time in an object's form. */
export function hasMembers(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !(value instanceof ExactNumber || value instanceof Date);
}
