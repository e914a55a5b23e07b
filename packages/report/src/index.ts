export { gather } from "./gather.js";
export { OPENING, page } from "./page.js";
export { type Status, type StreamStatus, status } from "./status.js";
export { verdictOf } from "./verdict.js";
