import { inspect } from "node:util";

type Mask = (text: string) => string;

const PRINTED_PROPERTIES: PropertyKey[] = ["name", "kind", "code", "status"];

/**
 * Makes an error and its causes safe for `console.log`, and for Node's report of an uncaught error, which ignores
 * custom inspectors. It stays the same object, so that its class and properties can still be tested.
 */
export function maskError(error: unknown, mask: Mask, seen = new Set<Error>()): unknown {
  if (!(error instanceof Error)) return error === undefined ? error : mask(String(error));
  const masked: Error = Object.isExtensible(error) ? error : changeableCopy(error);
  if (seen.has(error)) return masked === error ? error : undefined;
  seen.add(error);
  const define = (key: PropertyKey, value: unknown): boolean =>
    Reflect.defineProperty(masked, key, { value, enumerable: false, configurable: true, writable: true });

  // Libraries attach whole requests and replies, which no mask can be trusted with. They are kept, but not printed.
  for (const key of Reflect.ownKeys(masked)) {
    const value: unknown = PRINTED_PROPERTIES.includes(key) ? Reflect.get(masked, key) : {};
    if (typeof value === "object" || mask(String(value)) !== String(value))
      Reflect.defineProperty(masked, key, { enumerable: false });
  }
  for (const key of ["stack", "message"] as const) define(key, mask(String(error[key] ?? "")));
  // Its own inspector would print whatever it likes.
  define(inspect.custom, undefined);
  // Node prints these two even when they are not enumerable.
  const { cause, errors } = error as { cause?: unknown; errors?: unknown };
  const inner = (value: unknown): unknown => maskError(value, mask, seen);
  if (cause instanceof Error) define("cause", inner(cause));
  else if (cause !== undefined) unprinted(masked, "cause", cause);
  if (Array.isArray(errors) && errors.every((each) => each instanceof Error)) define("errors", errors.map(inner));
  else if (errors !== undefined) unprinted(masked, "errors", errors);
  return masked;
}

/** Node prints a getter without calling it. */
function unprinted(error: Error, key: string, value: unknown): void {
  Reflect.defineProperty(error, key, { get: () => value, enumerable: false, configurable: true });
}

function changeableCopy(error: Error): Error {
  return Object.setPrototypeOf(Object.assign(new Error(), error), Object.getPrototypeOf(error));
}
