import type { Json } from "connector/contracts";

/**
 * An Airbyte or Singer source's state as one table stores it. `own` is that stream's part and `shared` is the rest,
 * so each table can resume from its own state alone.
 */
export type ForeignCursor = {
  kind: "stream" | "global" | "legacy" | "singer";
  own?: Json;
  shared?: Json;
  savedAt?: number;
  /** The hashes of committed records that the source will send again. */
  ahead?: string[];
};

export function foreignCursor(state: Json): ForeignCursor | undefined {
  return (state ?? undefined) as ForeignCursor | undefined;
}
