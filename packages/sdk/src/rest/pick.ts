import type { SourceRecord } from "connector/contracts";

/** An API's JSON, of which nothing is known. */
// biome-ignore lint/suspicious/noExplicitAny: authors reach into replies without declaring their envelopes
export type Untyped = any;

/** A place in a reply: a dotted path such as `paging.next`, or a function of the reply. */
export type Picker = string | ((body: Untyped) => unknown);

export function pick(body: unknown, picker: Picker): unknown {
  if (typeof picker === "function") return picker(body);
  // Some names hold a dot, such as `@odata.nextLink`.
  const whole = (body as SourceRecord | null)?.[picker];
  return whole ?? picker.split(".").reduce((value, name) => (value as SourceRecord | null)?.[name], body);
}
