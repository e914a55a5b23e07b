/// <reference types="node" preserve="true" />
export * from "./cell-value.js";
export * from "./copies.js";
export * from "./decimal-digits.js";
export * from "./destination.js";
export * from "./errors.js";
export * from "./fields.js";
export * from "./fingerprint.js";
export * from "./giving-way.js";
export * from "./json.js";
export * from "./mask-error.js";
export * from "./recent-records.js";
export * from "./requests.js";
export * from "./secrets.js";
export * from "./source.js";
export * from "./table-names.js";
export * from "./text.js";
export * from "./user-code.js";
