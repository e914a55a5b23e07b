import { ConnectorError, type Incoming, type Outgoing, redact, requestLabel, stringifyJson } from "connector/contracts";
import { DateTime } from "luxon";
import type { HttpOptions, HttpRequest, QueryValue, Segment } from "./options.js";

/** A request as it is sent, but not yet signed. */
export function buildRequest(options: HttpOptions, request: HttpRequest): Outgoing {
  const { method, path, query = {}, body } = request;
  const base = new URL(options.baseUrl);
  const url = path instanceof URL ? new URL(path) : below(base, path);
  for (const [name, value] of Object.entries(query)) {
    const values = [value].flat().filter((each) => each !== undefined && each !== null);
    if (values.length > 0) url.searchParams.delete(name);
    for (const each of values) url.searchParams.append(name, queryText(each));
  }
  const outgoing: Outgoing = {
    method: method ?? (body === undefined ? "GET" : "POST"),
    url,
    headers: { accept: "application/json" },
    isSignIn: options.isSignIn,
  };
  if (body !== undefined) {
    const isForm = body instanceof URLSearchParams;
    outgoing.body = isForm ? body.toString() : stringifyJson(body);
    outgoing.headers["content-type"] = isForm ? "application/x-www-form-urlencoded" : "application/json";
  }
  // Any header may be a credential.
  const isOwn = url.origin === base.origin;
  for (const [name, value] of Object.entries({ ...options.headers, ...request.headers })) {
    if (isOwn || name.toLowerCase() === "accept") outgoing.headers[name.toLowerCase()] = value;
  }
  if (!isOwn) checkElsewhere(outgoing);
  return outgoing;
}

function checkElsewhere(outgoing: Outgoing): void {
  const { url, body = "" } = outgoing;
  if (!/^https?:$/.test(url.protocol))
    throw new ConnectorError("fatal", `The API points to a ${url.protocol} address, which is not followed`);
  if (redact(body) !== body)
    throw new ConnectorError(
      "fatal",
      `${requestLabel(outgoing)} is not sent: it would take a secret to another origin`,
    );
  // An API may copy the whole query, key included, into the address that it points to.
  for (const [name, value] of [...url.searchParams]) if (redact(value) !== value) url.searchParams.delete(name);
}

function below(base: URL, path: string | Segment[]): URL {
  const rest = typeof path === "string" ? path.replace(/^\//, "") : path.map(escapeSegment).join("/");
  if (!rest) return new URL(base);
  const url = new URL(`${base.origin}${base.pathname.replace(/\/$/, "")}/${rest}`);
  for (const [name, value] of base.searchParams) url.searchParams.append(name, value);
  return url;
}

function escapeSegment(segment: Segment): string {
  // URLs resolve dots even when they are escaped.
  if (/^\.{0,2}$/.test(String(segment ?? "")))
    throw new ConnectorError("fatal", `"${segment}" cannot be a segment of a path`);
  return encodeURIComponent(String(segment).toWellFormed());
}

function queryText(value: QueryValue): string {
  return String(DateTime.isDateTime(value) ? value.toISO({ suppressMilliseconds: true }) : value);
}

export function isRedirect({ status, headers }: Incoming): boolean {
  return [301, 302, 303, 307, 308].includes(status) && typeof headers.location === "string";
}

/** The request that a redirect asks for. Only 303 turns it into a GET: a query must not lose the filters in its body. */
export function redirected(request: HttpRequest, sent: Outgoing, { status, headers }: Incoming): HttpRequest {
  const moved = { ...request, path: linkedUrl(String(headers.location), sent.url), query: undefined };
  return status === 303 ? { ...moved, method: "GET", body: undefined } : moved;
}

/** An address that a reply gives, which may be relative. */
export function linkedUrl(link: string, from: URL): URL {
  if (URL.canParse(link, from.href)) return new URL(link, from);
  throw new ConnectorError("fatal", `${from.origin}${from.pathname} points to something that is not an address`);
}
