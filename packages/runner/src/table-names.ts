import { hash } from "node:crypto";
import { type DestinationTraits, OWN_TABLE_PREFIX } from "connector/contracts";

/** Lower case, with an underscore for whatever is not a letter or a digit. */
export function plainName(name: string): string {
  return (
    name
      .normalize()
      .toLowerCase()
      .replace(/[^\p{L}\p{M}\p{N}_]/gu, "_") || "_"
  );
}

/** `stem`, cut to fit, with an ending that only `original` gives. */
export function distinctName(stem: string, original: string, { longestName }: DestinationTraits): string {
  const ending = `_${hash("sha256", JSON.stringify(original)).slice(0, 8)}`;
  const { read } = new TextEncoder().encodeInto(stem, new Uint8Array(longestName - ending.length));
  return stem.slice(0, read) + ending;
}

export function fitsName(name: string, { longestName }: DestinationTraits): boolean {
  return Buffer.byteLength(name) <= longestName;
}

export function tableName(wanted: string, traits: DestinationTraits): string {
  const plain = plainName(wanted);
  const name = plain.startsWith(OWN_TABLE_PREFIX) ? `t${plain}` : plain;
  return fitsName(name, traits) ? name : distinctName(name, wanted, traits);
}
