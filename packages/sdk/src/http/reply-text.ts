import { ConnectorError, type Incoming } from "connector/contracts";

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** A reply's text, in the character set that it declares. Bytes that are not text are an error, never replaced. */
export function textOf({ headers, body }: Incoming): string {
  const charset = /charset="?([\w-]+)/i.exec(String(headers["content-type"]))?.[1] ?? "utf-8";
  try {
    return (/^utf-?8$/i.test(charset) ? utf8 : new TextDecoder(charset, { fatal: true })).decode(body);
  } catch {
    throw new ConnectorError("fatal", `it is not valid ${charset} text`);
  }
}
