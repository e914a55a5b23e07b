import { hash } from "node:crypto";
import { stringifyJson } from "./json.js";

/** A short stand-in for a value, for telling whether it has been seen. */
export function fingerprint(value: unknown): string {
  return hash("sha256", stringifyJson(value), "base64url").slice(0, 16);
}
