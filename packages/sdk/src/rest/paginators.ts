import { ConnectorError, type Json, type SourceRecord, stringifyJson } from "connector/contracts";
import LinkHeader from "http-link-header";
import { linkedUrl } from "../http/build-request.js";
import type { HttpReply } from "../http/client.js";
import type { HttpRequest } from "../http/options.js";
import { type Picker, pick, type Untyped } from "./pick.js";

export interface FetchedPage extends Pick<HttpReply, "url" | "headers"> {
  body: Untyped;
  records: SourceRecord[];
}

/** A token names a page. It is undefined for the first, and is stored so that a full read can resume. */
export interface Paginator<Token extends Json = Json> {
  request(first: HttpRequest, token: Token | undefined): HttpRequest;
  /** Null, undefined or "" after the last page. */
  next(page: FetchedPage, token: Token | undefined): Token | null | undefined;
}

interface Parameter {
  param: string;
  /** Default: the body if the request has one, otherwise the query. In a JSON body, `param` may be a dotted path. */
  in?: "query" | "body";
}

/** The reply names the next page with a token. */
export function cursorPages(
  options: Parameter & {
    next: Picker;
    /** A flag that is false on the last page, for an API that always sends a token. */
    more?: Picker;
    /** The API ends by sending the token that it was given. */
    endsOnRepeat?: boolean;
  },
): Paginator {
  return {
    request: (first, token) => withParameter(first, options, token),
    next({ body }, token) {
      const next = pick(body, options.next) as Json | undefined;
      if (options.more && pick(body, options.more) === true && (next ?? "") === "")
        throw new ConnectorError(
          "fatal",
          "Paging cannot go on: the reply has more pages, but no token where `next` points",
        );
      const isRepeat = options.endsOnRepeat && stringifyJson(next ?? null) === stringifyJson(token ?? null);
      return isRepeat || next === false || saysNoMore(body, options.more) ? undefined : next;
    },
  };
}

/** Pages 1, 2, 3 and on, until `totalPages` or an empty one. A short page is no end: servers cap the size silently. */
export function numberedPages(options: Parameter & { first?: number; totalPages?: Picker }): Paginator<number> {
  const { first = 1, totalPages } = options;
  return {
    request: (request, page = first) => withParameter(request, options, page),
    next: (fetched, page = first) => (isLast(fetched, page - first + 1, totalPages) ? undefined : page + 1),
  };
}

/** Skips the records read so far, until `total` or an empty page. */
export function offsetPages(options: Parameter & { total?: Picker }): Paginator<number> {
  return {
    request: (request, offset = 0) => withParameter(request, options, offset),
    next(page, offset = 0) {
      const read = offset + page.records.length;
      return page.records.length === 0 || isLast(page, read, options.total) ? undefined : read;
    },
  };
}

/** Asks for what follows the last record's `field`, until an empty page. */
export function keysetPages(options: Parameter & { field: Picker; more?: Picker }): Paginator {
  return {
    request: (first, token) => withParameter(first, options, token),
    next({ body, records }) {
      if (records.length === 0 || saysNoMore(body, options.more)) return undefined;
      const key = pick(records.at(-1), options.field) as Json | undefined;
      if (key === undefined || key === null || key === "")
        throw new ConnectorError("fatal", `Paging cannot go on: the page's last record has no ${options.field}`);
      return key;
    },
  };
}

/** The reply's body holds the next page's address. */
export function nextUrlPages(options: { next: Picker }): Paginator<string> {
  return addressedPages(({ body }) => pick(body, options.next));
}

/** The `Link` header holds the next page's address. */
export function linkPages(): Paginator<string> {
  return addressedPages(({ headers }) => LinkHeader.parse([headers.link ?? []].flat().join(", ")).rel("next")[0]?.uri);
}

function addressedPages(linkOf: (page: FetchedPage) => unknown): Paginator<string> {
  return {
    request: (first, address) => (address ? { ...first, path: new URL(address), query: undefined } : first),
    next(page) {
      const link = linkOf(page);
      return link ? linkedUrl(String(link), page.url).href : undefined;
    },
  };
}

function saysNoMore(body: unknown, more: Picker | undefined): boolean {
  return more !== undefined && pick(body, more) === false;
}

function isLast({ body, records }: FetchedPage, reached: number, total: Picker | undefined): boolean {
  const declared = Number((total && pick(body, total)) ?? Number.NaN);
  return Number.isNaN(declared) ? records.length === 0 : reached >= declared;
}

function withParameter(request: HttpRequest, { param, in: place }: Parameter, value: Json | undefined): HttpRequest {
  const { body = place === "body" ? {} : undefined } = request;
  if (value === undefined) return { ...request, body };
  if (place === "query" || (!place && body === undefined))
    return { ...request, query: { ...request.query, [param]: String(value) } };
  if (!(body instanceof URLSearchParams)) return { ...request, body: withMember(body, param.split("."), value) };
  const form = new URLSearchParams(body);
  form.set(param, String(value));
  return { ...request, body: form };
}

function withMember(object: unknown, [name, ...rest]: string[], value: Json): unknown {
  if (name === undefined) return value;
  const members = (object ?? {}) as SourceRecord;
  return { ...members, [name]: withMember(members[name], rest, value) };
}
