import type { Field, StreamRequest } from "connector/contracts";
import { delimitedMatcher, type LineMatcher } from "./delimited.js";
import { jsonMatcher } from "./json.js";
import type { LineLimits, PlainField } from "./line-patterns.js";
import type { PlainRow } from "./plain-row.js";
import { type ParsedChunk, parseAllButPlain } from "./split-chunk.js";
import { GUARDS, type Unchanged } from "./values.js";

/** What the runner can take unparsed. Its spool must quote with `"`. */
export interface PlainOffer extends LineLimits {
  fields: Field[];
  /** A line without a value in one of these must be parsed. */
  required: string[];
}

type Parse = (text: string) => ParsedChunk;

/** Finds the lines of one file whose values typing would not change. The text must be well-formed Unicode. */
export interface PlainLines {
  /** For lines that each hold a JSON object. */
  json(): (line: string) => PlainRow | undefined;
  /** For CSV in which an empty cell is null. The result parses a chunk as `parse` would, but for its plain lines. */
  delimited(columns: string[], firstHeading: string): (text: string, delimiter: string, parse: Parse) => ParsedChunk;
}

// Not `Symbol.for`: a source from another copy of the package must miss the offer, as its `PlainRow` is another class.
const OFFER = Symbol("plain lines");
// On more, a regular expression may run out of stack.
const LONGEST_CHUNK = 2 ** 21;

/** The runner's side: a request whose source may yield a `PlainRow` in place of a record. */
export function offerPlainLines(request: StreamRequest, offer: PlainOffer): StreamRequest {
  return Object.assign({ [OFFER]: offer }, request);
}

/** The source's side. `unchanged` is asked again for each chunk of CSV, as a column may show its decimal mark late. */
export function plainLinesOf(request: object, unchanged: (field: Field) => Unchanged): PlainLines | undefined {
  const offer = (request as { [OFFER]?: PlainOffer })[OFFER];
  if (!offer) return undefined;
  const plainFields = (): PlainField[] =>
    offer.fields.map((field) => ({
      ...field,
      isRequired: offer.required.includes(field.name),
      guard: GUARDS[unchanged(field)],
    }));
  return {
    json: () => jsonMatcher(plainFields(), offer),
    delimited(columns, firstHeading) {
      const { fields } = offer;
      const isSame = columns.length === fields.length && fields.every(({ name }, index) => name === columns[index]);
      let built: { key: string; matcher?: LineMatcher } | undefined;
      return (text, delimiter, parse) => {
        if (!isSame || text.length > LONGEST_CHUNK) return parse(text);
        const key = delimiter + fields.map(unchanged).join();
        if (built?.key !== key)
          built = { key, matcher: delimitedMatcher(plainFields(), delimiter, firstHeading, offer) };
        return built.matcher ? parseAllButPlain(text, delimiter, built.matcher, parse) : parse(text);
      };
    },
  };
}
