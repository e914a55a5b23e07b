import { usesTempTable } from "./facts.js";
import type { Intent, LiveState } from "./state.js";
import type { Moment } from "./types.js";

/** The same intent with nothing read yet. Its new id names a new temp table. */
export function restarted(intent: Intent, { cursor, position, at }: LiveState, { now, newId }: Moment): Intent {
  return {
    ...intent,
    id: newId(),
    startedAt: now,
    at: undefined,
    before: { ...intent.before, cursor, position, at },
    cursor: null,
    position: undefined,
    contents: usesTempTable(intent) ? undefined : intent.contents,
    unread: undefined,
    complete: false,
  };
}
