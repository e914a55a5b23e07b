// What runners, destinations and protocol adapters need beyond an author's imports.
export { RecentRecords } from "./cursors/recent-records.js";
export * from "./decimal-digits.js";
export * from "./destination.js";
export * from "./errors.js";
export * from "./fields.js";
export type { RequestBudget } from "./http/rate-limiter.js";
export * from "./json.js";
export * from "./plain-rows.js";
export * from "./secrets.js";
export * from "./source.js";
export { givingWay } from "./streams/giving-way.js";
export * from "./supervised-process.js";
export * from "./table-names.js";
export * from "./time.js";
