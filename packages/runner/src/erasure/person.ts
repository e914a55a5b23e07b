import { ConfigError } from "connector/contracts";
import type { Connection } from "../connection.js";
import { splitKeys } from "../privacy/names.js";
import { saltOf } from "../privacy/salt.js";
import { hashedText } from "../rows/privacy.js";
import { plainText } from "./erased-test.js";

/** Whom to erase. It exists only in this process's memory. */
export interface Person {
  /** The field, as it was typed. */
  field: string;
  path: string[];
  /** Whether the user has said that the field is right, although no row may have it. */
  isVouchedFor: boolean;
  value: string;
  /** The value as rows may have it: in clear, or as `hash_columns` would store it. */
  texts: string[];
}

/** No error quotes `where`, which holds the value. */
export function personOf(connection: Connection, where: string): Person {
  const [, typed = "", rest = ""] = /^([^=]*)=(.*)$/s.exec(where) ?? [];
  const [written, value] = [typed.trim(), rest.trim()];
  const field = written.replace(/\?$/, "");
  if (!field || !value) throw new ConfigError("--where takes a field and a value, as in --where from.guid=x:123");
  connection.mask.addValue(value);
  // A hash hides the spelling that it was made from, so the likely ones are tried.
  const spellings = [rest, value, plainText(value), `${value} `, ` ${value}`, JSON.stringify([value])];
  const hashes = spellings.map((text) => hashedText(text, saltOf(connection)));
  return {
    field,
    path: splitKeys([field]),
    isVouchedFor: field !== written,
    value,
    texts: [...new Set([plainText(value), ...hashes])],
  };
}
