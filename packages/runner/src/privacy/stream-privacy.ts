import type { Source, StreamPrivacy } from "connector/contracts";
import type { Connection } from "../connection.js";
import type { StreamPlan } from "../plan.js";
import type { PrivacySettings } from "./plan-privacy.js";
import { saltOf } from "./salt.js";

const protects = ({ exclude_columns, hash_columns }: PrivacySettings): boolean =>
  Boolean(exclude_columns?.length || hash_columns?.length);

function protectsAnyStream({ settings }: Connection): boolean {
  return Object.values(settings.streams ?? {}).some(protects);
}

export type PrivacyPlan = Pick<StreamPlan, "privacy" | "isPartitioned" | "deleteMarker">;

/** Whether a stream's state and messages may hold protected values: its own, or another stream's. */
export function isGuarded(connection: Connection, source: Source, { privacy, isPartitioned }: PrivacyPlan): boolean {
  // A child holds its parent's values, and another program does not say which of its streams are children.
  return privacy !== undefined || (Boolean(isPartitioned || source.readsTogether) && protectsAnyStream(connection));
}

/** What a source is told about a stream that may handle protected values. */
export function streamPrivacy(connection: Connection, excluded: string[]): StreamPrivacy {
  return {
    excluded,
    sealsState: saltOf(connection) !== undefined,
    mask: (value) => connection.mask.addValue(value),
  };
}

/** The same from the configuration alone, for a source's check, which comes before any plan. */
export function configuredPrivacy(connection: Connection, stream: string): StreamPrivacy | undefined {
  if (!protectsAnyStream(connection)) return undefined;
  return streamPrivacy(connection, connection.streamSettings(stream).exclude_columns ?? []);
}
