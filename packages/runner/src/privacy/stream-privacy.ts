import type { Source, StreamPrivacy } from "connector/contracts";
import type { ConnectionSettings } from "connector/project";
import type { StreamPlan } from "../stream-plan.js";
import type { MessageMask } from "./message-mask.js";
import type { PrivacySettings } from "./privacy.js";
import { saltOf } from "./salt.js";

/** As much of a connection as privacy needs. */
interface Protector {
  settings: ConnectionSettings;
  mask: MessageMask;
}

export const protects = ({ exclude_columns, hash_columns }: PrivacySettings): boolean =>
  Boolean(exclude_columns?.length || hash_columns?.length);

function protectsAnyStream({ settings }: Protector): boolean {
  return Object.values(settings.streams ?? {}).some(protects);
}

export type PrivacyPlan = Pick<
  StreamPlan,
  "privacy" | "isPartitioned" | "isBesideProtected" | "cursorHadErased" | "deleteMarker"
>;

/** Whether a stream's state and messages may hold protected values: its own, or another stream's. */
export function isGuarded(connection: Protector, source: Source, plan: PrivacyPlan): boolean {
  // A child holds its parent's values, and another program does not say which of its streams are children.
  const mayHoldOthers = Boolean(plan.isPartitioned || source.readsTogether);
  return (
    plan.privacy !== undefined ||
    plan.cursorHadErased === true ||
    (mayHoldOthers && (plan.isBesideProtected || protectsAnyStream(connection)))
  );
}

/** What a source is told about a stream that may handle protected values. */
export function streamPrivacy(connection: Protector, excluded: string[]): StreamPrivacy {
  return {
    excluded,
    sealsState: saltOf(connection) !== undefined,
    mask: (value) => connection.mask.addValue(value),
  };
}

/** The same from the configuration alone, for a source's check, which comes before any plan. */
export function configuredPrivacy(connection: Protector, stream: string): StreamPrivacy | undefined {
  if (!protectsAnyStream(connection)) return undefined;
  return streamPrivacy(connection, connection.settings.streams?.[stream]?.exclude_columns ?? []);
}
