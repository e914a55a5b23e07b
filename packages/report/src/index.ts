export { type Status, type StreamStatus, status } from "./status.js";
export { reportFile, writeReport } from "./write-report.js";
