export { offerPlainLines, type PlainLines, plainLinesOf } from "./offer.js";
export { PlainRow } from "./plain-row.js";
export type { ParsedChunk } from "./split-chunk.js";
export { plainValue, type Unchanged } from "./values.js";
