export * from "./run-program.js";
export * from "./start-program.js";
