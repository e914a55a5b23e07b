import { ConnectorError, parseJson } from "connector/contracts";

const MEANT_AS_MESSAGE = /^\s*\{\s*"|"type"\s*:\s*"(?:RECORD|STATE)"/i;
/** A bare record, a list of values, or the end of either. */
const LOOKS_LIKE_DATA = /[{}]|^\s*["\d[].*["\]]\s*$|["'] ?: ?["'\d]/;

/** A line's message. Anything else is logged, unless it is a damaged message: skipping that would lose data. */
export function parseLine<Message>(line: string, log: (text: string) => void): Message | undefined {
  try {
    const message = parseJson(line) as { type?: unknown } | null;
    if (typeof message?.type === "string") return message as Message;
  } catch {
    // The line is not quoted, since it may hold values that are to be excluded.
    if (MEANT_AS_MESSAGE.test(line)) throw mangled(`${line.length} characters that are not valid JSON`);
  }
  if (LOOKS_LIKE_DATA.test(line)) log(`passed over a line of ${line.length} characters that is not a message`);
  else if (line.trim()) log(line);
  return undefined;
}

export function mangled(what: string): ConnectorError {
  return new ConnectorError("transient", `the source sent a mangled message: ${what}`);
}
