export * from "./http-pool.js";
export * from "./stream-request.js";
