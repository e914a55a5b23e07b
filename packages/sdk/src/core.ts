// What runners, destinations and protocol adapters need beyond an author's imports.
export { RecentRecords } from "./cursors/recent-records.js";
export { isDateFormat, isDateOnly, LEAST_EPOCH_MILLISECONDS, TimeReader } from "./cursors/record-time.js";
export { isoParts, type TimeParts } from "./cursors/time-parts.js";
export { WallClock } from "./cursors/wall-clock.js";
export * from "./decimal-digits.js";
export * from "./destination.js";
export * from "./errors.js";
export * from "./fields.js";
export type { RequestBudget } from "./http/rate-limiter.js";
export * from "./json.js";
export * from "./plain-rows.js";
export * from "./secrets.js";
export * from "./source.js";
export * from "./table-names.js";
export * from "./time.js";
export { ceiling, gridOf } from "./windows/grid.js";
export * from "./windows/margins.js";
export { windowAfter } from "./windows/plan-reads.js";
