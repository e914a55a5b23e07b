import type { Readable } from "node:stream";
import { ConnectorError, HttpError, hideSecret, type SourceContext, streamRequest } from "connector/sdk";
import { BadFile } from "../part.js";
import { type ByteSource, isZipped, unzip } from "./text.js";

const MOST_REDIRECTS = 10;

/** A file on a web server. `HttpClient` would hold all of it in memory. */
export function download(address: string, token: string | undefined, context: SourceContext): ByteSource {
  // A shared link's secret may be in its path as well as in its query, so messages give only the origin.
  const url = new URL(hideSecret(address));
  const { timeout } = context.http;
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;

  async function* bytes(signal: AbortSignal): AsyncGenerator<Uint8Array> {
    let body: Readable | undefined;
    try {
      const reply = await streamRequest({ url, headers, signal, timeout, redirects: MOST_REDIRECTS });
      body = reply.body;
      if (reply.status !== 200) throw refusal(reply.status);
      yield* isZipped(url.pathname) || reply.headers["content-encoding"] === "gzip" ? unzip(body) : body;
    } catch (error) {
      signal.throwIfAborted();
      const { code, message } = error as NodeJS.ErrnoException;
      if (error instanceof ConnectorError || code?.startsWith("Z_")) throw error;
      if (message.startsWith("Redirect loop")) throw endlessRedirects();
      throw new ConnectorError("transient", `the download failed or was cut off: ${message || code}`, { cause: error });
    } finally {
      body?.destroy();
    }
  }
  return { label: url.origin, name: url.pathname, bytes };
}

const endlessRedirects = (): BadFile => new BadFile("its redirects lead to no file, perhaps for want of a login");

function refusal(status: number): ConnectorError {
  if (status >= 300 && status < 400) return endlessRedirects();
  // Without the body, since an error page often repeats the address.
  const error = new HttpError("the server", status, "");
  return error.kind === "transient" ? error : new BadFile(error.message);
}
