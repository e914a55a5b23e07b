import type { StreamResult } from "./run/results.js";

export type RunEvent =
  | { type: "log"; stream?: string; message: string }
  | { type: "waiting"; reason: string; until: number }
  /** `rows` have been read. `share` is from 0 to 1, where the source can tell. */
  | { type: "progress"; stream: string; rows: number; share?: number }
  /** `rows` are safely in the destination. */
  | { type: "committed"; stream: string; rows: number; position?: string }
  | { type: "finished"; result: StreamResult };
