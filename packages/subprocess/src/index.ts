export * from "./supervised-process.js";
