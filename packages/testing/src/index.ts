export { type ConformanceCase, destinationConformance } from "./destination/conformance.js";
export type { Commands, DestinationUnderTest } from "./destination/trial.js";
export { examineSource, type SourceReport, type SourceTestOptions, testSource } from "./source/examine.js";
