import {
  ConnectorError,
  type Json,
  redact,
  type SourceRecord,
  type StreamRequest,
  stringifyJson,
} from "connector/contracts";
import { hasStatus } from "../http/client.js";
import type { Page, Resumable } from "./page.js";

const REFUSALS = [400, 404, 410, 422];

/** Reads a stream that has no cursor, going on from the page at which an earlier attempt stopped. */
export async function* readWhole(
  { state, privacy }: Pick<StreamRequest, "state" | "privacy">,
  hasKey: boolean,
  read: (resume: Json | undefined) => AsyncIterable<SourceRecord[] | Resumable>,
): AsyncGenerator<Page> {
  const saved = (state as { resume?: Json } | null)?.resume;
  let isResuming = saved !== undefined;
  try {
    for await (const page of read(saved)) {
      isResuming = false;
      if (Array.isArray(page)) yield { records: page };
      else yield { records: page.records, state: isStorable(page, privacy) ? { resume: page.resume } : undefined };
    }
  } catch (error) {
    if (!isResuming || !REFUSALS.some((status) => hasStatus(error, status))) throw error;
    // A page token can expire. Starting over repeats rows, which only a key can merge.
    if (hasKey) return yield* readWhole({ state: null, privacy }, hasKey, read);
    throw new ConnectorError(
      "fatal",
      `The page at which the last run stopped is gone. Start over with \`connector refresh --abandon\`: ${(error as Error).message}`,
      { cause: error },
    );
  }
}

/** A next URL may hold the API key, and any token a protected value. Both must stay out of the destination. */
function isStorable({ resume, records }: Resumable, privacy: StreamRequest["privacy"]): boolean {
  if (resume === undefined || resume === null) return false;
  if (privacy && !privacy.sealsState) return isCount(resume, records);
  const text = stringifyJson(resume);
  return redact(text) === text;
}

/** Whether the token is a page's number or an offset, and not a key taken from the last record. */
function isCount(resume: Json, records: SourceRecord[]): boolean {
  return (
    typeof resume === "number" &&
    !stringifyJson(records.at(-1) ?? null)
      .match(/[\d.]+/g)
      ?.includes(`${resume}`)
  );
}
