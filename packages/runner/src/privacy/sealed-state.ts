import { createCipheriv, createDecipheriv, createHmac, hkdfSync } from "node:crypto";
import { type Json, parseJson, stringifyJson } from "connector/contracts";
import type { Connection } from "../connection.js";
import { saltOf } from "./salt.js";

// This file is a stored format: a sealed cursor is {"$sealed": base64(nonce, tag, ciphertext)}.

const CIPHER = "aes-256-gcm";
const [NONCE_BYTES, TAG_BYTES] = [12, 16];

const keyOf = (salt: string, use: string): Buffer =>
  Buffer.from(hkdfSync("sha256", salt, "", `connector state ${use}`, 32));

/** Encrypts a cursor, since a source may keep any value in it and must get it back as it was. */
export function seal(state: Json, salt: string | undefined): Json {
  if (state === null || salt === undefined) return state;
  const text = stringifyJson(state);
  // The nonce comes from the text, so that a cursor which has not moved is stored the same.
  const nonce = createHmac("sha256", keyOf(salt, "nonce")).update(text).digest().subarray(0, NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, keyOf(salt, "key"), nonce);
  const encrypted = Buffer.concat([cipher.update(text), cipher.final()]);
  return { $sealed: Buffer.concat([nonce, cipher.getAuthTag(), encrypted]).toString("base64") };
}

/** A stored cursor, sealed or not, as its source wrote it. Undefined if it was sealed with another salt. */
export function tryUnseal(connection: Connection, stored: Json): Json | undefined {
  const sealed = (stored as { $sealed?: Json } | null)?.$sealed;
  if (typeof sealed !== "string") return stored;
  const salt = saltOf(connection);
  if (salt === undefined) return undefined;
  const bytes = Buffer.from(sealed, "base64");
  try {
    const decipher = createDecipheriv(CIPHER, keyOf(salt, "key"), bytes.subarray(0, NONCE_BYTES));
    decipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    const text = Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]);
    return parseJson(text.toString()) as Json;
  } catch {
    return undefined;
  }
}

export function unseal(connection: Connection, stream: string, stored: Json): Json {
  const state = tryUnseal(connection, stored);
  if (state !== undefined) return state;
  throw connection.error(
    ["hash_salt"],
    `the position of ${stream} was encrypted with another hash_salt. Set that one again, or start over with \`connector refresh --remove\`, after \`refresh --abandon\` if a refresh is unfinished`,
  );
}
