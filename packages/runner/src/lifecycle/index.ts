// A table's life cycle. It does no I/O, and nothing else makes a table's state.
export { advance } from "./advance.js";
export { assignColumns } from "./assign-columns.js";
export { assertClockAgrees, extractionTime, futureReach } from "./clock.js";
export { compareTerms, contractOf, saltFingerprint, termsOf } from "./contract.js";
export { inspectColumns, loadedFields, lossOf, lostTempTable } from "./damage.js";
export { hasErasure, isMeantFor, mergedErasures, placeholder, renamedErasures, sameScope } from "./erasures.js";
export {
  commandOf,
  currentUntil,
  hasLoaded,
  isPlaceholder,
  liveContents,
  tempTableOf,
  unfinishedRetain,
  wasOvertaken,
  workTablesOf,
} from "./facts.js";
export { assertUsable, laneOf } from "./goals.js";
export { assertWorthStarting, wasDoneEarlier } from "./group.js";
export { lacksRowCount } from "./intents.js";
export { type Made, madeFor, staysGuarded } from "./made.js";
export { type Found, openTable } from "./opening.js";
export { APART, assertOwner } from "./owner.js";
export { pendingRemoval } from "./publish.js";
export { earlyWaitingTable, unexpired } from "./removals.js";
export type * from "./state.js";
export { STATE_VERSION } from "./state.js";
export type * from "./types.js";
