import type { DestinationTraits, PlainRows } from "connector/contracts";
import type { RowShape } from "../row-encoder.js";
import { mayOverflow } from "../row-width.js";
import { delimitedMatcher } from "./delimited.js";
import { jsonMatcher } from "./json.js";

/** Undefined unless rows of this shape can be written without a look at their values. Their quote is `"`. */
export function plainRows(shape: RowShape, traits: DestinationTraits): PlainRows | undefined {
  const { fields, key, cursorField, hashesRecords, deleteMarker } = shape;
  if (hashesRecords || deleteMarker !== undefined || fields.length === 0 || fields.some(({ type }) => type === "json"))
    return undefined;
  if (mayOverflow(shape, traits)) return undefined;
  const missing = traits.missingCharacters?.();
  // The encoder counts and marks the rows that lack a key or a cursor.
  const plain = fields.map((field) => ({ ...field, isNeeded: key.includes(field.name) || field.name === cursorField }));
  return {
    delimited(columns, delimiter, guard, lineGuard) {
      const isSame = columns.length === fields.length && fields.every(({ name }, index) => name === columns[index]);
      return isSame ? delimitedMatcher(plain, delimiter, guard, lineGuard, missing) : undefined;
    },
    json: (guard) => jsonMatcher(plain, guard, missing),
  };
}
