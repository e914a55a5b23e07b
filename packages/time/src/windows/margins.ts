import type { StreamRequest } from "connector/contracts";
import { MINUTE } from "../time.js";

const HALF_HOUR = 30 * MINUTE;

export type Margins = Pick<StreamRequest, "overlap" | "buffer">;

/** A read's overlap and buffer: those of the run, or else the stream's own, or else the defaults. */
export function marginsOf(
  { appends, replaces }: { appends: boolean; replaces: boolean },
  own: Partial<Margins> = {},
  run: Partial<Margins> = {},
): Margins {
  return {
    // An overlap would double an appending stream's rows, so only its own settings can give it one.
    overlap: appends ? (own.overlap ?? 0) : (run.overlap ?? own.overlap ?? HALF_HOUR),
    buffer: run.buffer ?? own.buffer ?? (replaces ? 0 : HALF_HOUR),
  };
}
