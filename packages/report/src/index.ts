export { gather } from "./gather.js";
export { OPENING, page } from "./page.js";
export { verdictOf } from "./verdict.js";
