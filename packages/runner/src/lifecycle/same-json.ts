import { isDeepStrictEqual } from "node:util";

const isContainer = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" &&
  value !== null &&
  (Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype);

/** Whether two values would be stored alike. A member that is undefined is the same as none. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (!isContainer(a) || !isContainer(b) || Array.isArray(a) !== Array.isArray(b)) return isDeepStrictEqual(a, b);
  return Object.keys({ ...a, ...b }).every((key) => sameJson(a[key], b[key]));
}
