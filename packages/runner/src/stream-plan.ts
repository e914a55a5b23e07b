import type { Field, Layout, TimeSpelling, WindowRules } from "connector/contracts";
import type { StreamSettings } from "connector/project";
import type { Privacy } from "./privacy/privacy.js";

/** How one stream is loaded: its settings, resolved against what the source says of it. */
export interface StreamPlan {
  stream: string;
  table: string;
  settings: StreamSettings;
  strategy: "incremental" | "full_refresh" | "historical";
  write: Layout["write"];
  fields: Field[];
  /** The source's own types, where they decide how it spells values. */
  spelling?: Field[];
  key: string[];
  /** The user's `order_by`. */
  order: { field: string; descending: boolean }[];
  /** Undefined if every read returns everything. */
  cursorKind?: "window" | "opaque";
  /** Also set where it only orders a record's versions. */
  cursorField?: string;
  /** Present if the cursor's field holds times. */
  cursorTime?: TimeSpelling;
  /** Whether the source declares that field a date, whatever `column_types` makes of it. */
  cursorIsDate: boolean;
  windowRules?: WindowRules;
  deleteMarker?: string;
  mayBeEmpty: boolean;
  overlap: number;
  buffer: number;
  privacy?: Privacy;
  isPartitioned?: boolean;
  /** Whether the destination shows that a stream of its connection is protected, whatever the configuration says now. */
  isBesideProtected?: boolean;
  cursorHadErased?: boolean;
}

export function mergesByHash({ write, key }: StreamPlan): boolean {
  return write === "merge" && key.length === 0;
}
