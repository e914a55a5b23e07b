import { z } from "zod";
import { sharedByCopies } from "./copies.js";

// Masking anything shorter would garble ordinary words.
const SHORTEST_SECRET = 4;

const secrets = sharedByCopies("secrets", { spellings: [] as string[] });

/** Masks `value` in every later message of this process. Needed only for secrets that arrive at run time. */
export function hideSecret(value: string): string {
  if (value.length >= SHORTEST_SECRET && !secrets.spellings.includes(value)) {
    const formEncoded = new URLSearchParams({ value }).toString().slice("value=".length);
    const inJson = JSON.stringify(value).slice(1, -1);
    const forms = [value, encodeURIComponent(value.toWellFormed()), formEncoded, inJson, inJson.replaceAll("/", "\\/")];
    // Longest first, or a secret that contains another would be half shown.
    secrets.spellings = [...new Set([...secrets.spellings, ...forms])].sort((a, b) => b.length - a.length);
  }
  return value;
}

export function redact(text: string): string {
  return secrets.spellings.reduce((masked, spelling) => masked.replaceAll(spelling, "***"), text);
}

/** A configuration value that never appears in a log, an error or the run history. */
export function secret(): z.ZodString {
  return z.string().trim().min(1).overwrite(hideSecret).meta({ writeOnly: true });
}

/** Ends a text that was cut, so that a later mask can look for the start of a value before it. */
export const CUT = "…";

/** The start of a text from elsewhere. It is masked before it is cut, or the cut could leave half a secret. */
export function excerpt(text: string, longest: number): string {
  const masked = redact(text);
  return masked.length > longest ? masked.slice(0, longest) + CUT : masked;
}
