import { type ColumnType, literalPattern } from "connector/contracts";
import { type LineLimits, linePatterns, type PlainField } from "./line-patterns.js";
import { PlainRow } from "./plain-row.js";
import { PLAIN_VALUES } from "./values.js";

/** JSON that is also the right CSV cell. */
function valuePattern(type: ColumnType, guard: string): string {
  switch (type) {
    case "string":
      return String.raw`"${guard}[^"\\\0-\x1f]*"|true|false|0|-?[1-9]\d{0,14}`;
    case "boolean":
      return "true|false";
    case "date":
    case "timestamp":
    case "local_timestamp":
      return `"${guard}${PLAIN_VALUES[type]}"`;
    default:
      return `${PLAIN_VALUES[type]}`;
  }
}

function memberPattern(field: PlainField): string {
  const value = `(${valuePattern(field.type, field.guard)})`;
  const member = String.raw`${literalPattern(JSON.stringify(field.name))}: ?(?:${value}${field.isRequired ? "" : "|null"})(?:, ?(?=")|(?=\}))`;
  return field.isRequired ? member : `(?:${member})?`;
}

/** A plain object has nothing nested and nothing escaped, and its keys are in the order of the fields. */
export function jsonMatcher(
  fields: PlainField[],
  { longestLine, missingCharacters }: LineLimits,
): (line: string) => PlainRow | undefined {
  const members = fields.map(memberPattern);
  const patterns = linePatterns(String.raw`\{`, members, String.raw`\}\r?$`);
  return (line) => {
    if (line.length > longestLine) return undefined;
    if (missingCharacters && line.search(missingCharacters) >= 0) return undefined;
    let csv: string | undefined;
    let end = 0;
    for (const pattern of patterns) {
      pattern.lastIndex = end;
      const cells = pattern.exec(line);
      if (!cells) return undefined;
      for (let index = 1; index < cells.length; index++)
        csv = csv === undefined ? (cells[index] ?? "") : `${csv},${cells[index] ?? ""}`;
      end = pattern.lastIndex;
    }
    return new PlainRow(csv as string);
  };
}
