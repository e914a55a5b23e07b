export { type AirbyteCommand, type AirbyteFlags, serveAirbyte } from "./airbyte/serve.js";
export { airbyteSource } from "./airbyte/source.js";
export { singerSource } from "./singer/source.js";
export { exportState, importState } from "./state-transfer.js";
