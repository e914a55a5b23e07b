export { Archive } from "./archive.js";
export type { ArchiveFilter } from "./filter.js";
export type { Manifest } from "./manifest.js";
export { archiveSchema } from "./settings.js";
