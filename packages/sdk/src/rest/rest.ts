import { isDeepStrictEqual } from "node:util";
import {
  ConnectorError,
  type Field,
  fieldsOf,
  type Json,
  type SourceContext,
  type SourceRecord,
} from "connector/contracts";
import type { z } from "zod";
import { defineStream, type Scope, type Stream, type StreamShape } from "../define-stream.js";
import { HttpClient, hasStatus } from "../http/client.js";
import { followPages } from "../http/follow-pages.js";
import type { HttpOptions, HttpRequest } from "../http/options.js";
import { textOf } from "../http/reply-text.js";
import type { Resumable } from "../streams/page.js";
import { type Format, MEDIA_TYPES, parserFor } from "./formats.js";
import type { FetchedPage, Paginator } from "./paginators.js";
import { type Picker, pick, type Untyped } from "./pick.js";

/** Statuses that say that records cannot be had, and not that there are none. */
const WITHHELD = [401, 402, 403, 423, 429, 451];

/** How to read replies. Set it for the whole API, or for one stream. */
export interface ReplyOptions {
  /** Default: `json`. */
  format?: Format;
  /** Where a JSON reply holds its list of records. Default: the reply is the list. */
  records?: Picker;
  /** Default: there is one page. */
  paginate?: Paginator<Untyped>;
  /** Statuses with which a first page means "no records", such as 404 for a parent that was just deleted. */
  emptyOn?: number[];
}

export interface RestStreamOptions<Schema extends z.ZodObject, Slice, Parent, Partition>
  extends StreamShape<Schema, Slice, Parent, Partition>,
    ReplyOptions {
  /** The request for the first page, or just its path. */
  request: string | ((scope: Scope<Slice, Parent, Partition>) => HttpRequest);
  /** Reshapes a record, or drops it by returning undefined. */
  map?(raw: Untyped, scope: Scope<Slice, Parent, Partition>): NoInfer<z.input<Schema>> | undefined;
}

/** An HTTP client whose streams are declared: a schema and a request each. */
export function rest(options: HttpOptions & ReplyOptions, context: SourceContext): RestApi {
  return new RestApi(options, context);
}

export class RestApi extends HttpClient {
  constructor(
    private readonly defaults: HttpOptions & ReplyOptions,
    context: SourceContext,
  ) {
    super(defaults, context);
  }

  stream<Schema extends z.ZodObject, Slice = unknown, Parent = never, Partition extends Json = never>(
    options: RestStreamOptions<Schema, Slice, Parent, Partition>,
  ): Stream<z.input<Schema>> {
    const { request, map } = options;
    const pagesOf = (scope: Scope<Slice, Parent, Partition>): AsyncIterable<Resumable> => {
      const first = typeof request === "string" ? { path: request } : request(scope);
      return this.pages({ signal: scope.signal, ...first }, { ...options, resume: scope.resume, fields });
    };
    const stream = defineStream<Schema, Slice, Parent, Partition>({
      ...options,
      async *read(scope) {
        for await (const page of pagesOf(scope)) {
          const records = map ? page.records.flatMap((raw) => map(raw, scope) ?? []) : page.records;
          yield { ...page, records: records as SourceRecord[] };
        }
      },
    });
    const fields = fieldsOf(options.schema);
    return stream;
  }

  /** Every page of a request, for a stream that is written as a generator. */
  async *pages(
    first: HttpRequest,
    options: ReplyOptions & { resume?: Json; fields?: Field[] } = {},
  ): AsyncGenerator<Resumable> {
    const { format = "json", records: place, paginate, emptyOn = [] } = { ...this.defaults, ...options };
    const parse = await parserFor(format, options.fields ?? []);
    const request =
      format === "json" ? first : { ...first, headers: { accept: MEDIA_TYPES[format], ...first.headers } };
    let previous: SourceRecord[] = [];

    const fetchPage = async (token: Json | undefined): Promise<Resumable> => {
      let page: FetchedPage;
      try {
        page = await this.send(paginate?.request(request, token) ?? request, (reply) => {
          const body = reply.status === 204 ? {} : parse(textOf(reply));
          const records = reply.status === 204 ? [] : recordsIn(body, format === "json" ? place : undefined);
          return { url: reply.url, headers: reply.headers, body, records };
        });
      } catch (error) {
        const status = token === undefined ? emptyOn.find((each) => hasStatus(error, each)) : undefined;
        if (status === undefined) throw error;
        const isWithheld = WITHHELD.includes(status) || status >= 500;
        return isWithheld ? { records: [], unread: `the API answered a request with ${status}` } : { records: [] };
      }
      const next = paginate?.next(page, token);
      // A page number is always new, so only repeated records can show that the API ignores it.
      if (typeof next === "number" && previous.length > 0 && isDeepStrictEqual(page.records, previous))
        throw new ConnectorError(
          "fatal",
          "Paging is in a loop: two pages hold the same records. Check the paging `param`",
        );
      previous = page.records;
      return { records: page.records, resume: next === "" ? undefined : next };
    };
    yield* followPages(fetchPage, (page) => page.resume, options.resume);
  }
}

function recordsIn(body: unknown, place: Picker | undefined): SourceRecord[] {
  const found = place === undefined || place === "" ? body : pick(body, place);
  // Taking anything else for "no records" would move the cursor past them, or empty a table.
  if (!Array.isArray(found)) {
    const where = typeof place === "string" && place ? `at "${place}"` : "where `records` points";
    const keys = body && typeof body === "object" ? `. Its keys are: ${Object.keys(body).slice(0, 20)}` : "";
    throw new ConnectorError("fatal", `it has no list of records ${where}${keys}`);
  }
  if (found.some((record) => typeof record !== "object" || record === null || Array.isArray(record)))
    throw new ConnectorError("fatal", "one of its records is not an object");
  return found;
}
